/* The kinds of decimal in ORC files. */
#pragma once

#include <orc/OrcFile.hh>

/* Hive 0.11 gave each decimal a scale of its own, and the type none. They are read as the type that replaced them. */
constexpr int HIVE_11_PRECISION = 38, HIVE_11_SCALE = 18;
constexpr const char *HIVE_11_MISFIT =
    "has a decimal of Hive 0.11 with more than 20 digits before the point or 18 after it";

inline bool is_hive_11_decimal(const orc::Type &type) {
    return type.getKind() == orc::DECIMAL && type.getPrecision() == 0;
}

inline bool is_narrow_decimal(const orc::Type &type) {
    return type.getPrecision() > 0 && type.getPrecision() <= 18;
}
