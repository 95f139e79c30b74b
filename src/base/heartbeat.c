#include "base/heartbeat.h"

void heartbeat_beat(Heartbeat *heartbeat) {
    if (heartbeat)
        heartbeat->beat_time = clock_steady();
}

void heartbeat_begin_statement(Heartbeat *heartbeat) {
    if (heartbeat)
        heartbeat->statements++;
}

void heartbeat_end_statement(Heartbeat *heartbeat) {
    heartbeat_beat(heartbeat);
    if (heartbeat)
        heartbeat->statements--;
}

bool heartbeat_wants_probe(Heartbeat *heartbeat) {
    if (!heartbeat)
        return false;
    int64_t now = clock_steady(), last = heartbeat->probe_time;
    return now - last >= heartbeat->probe_interval &&
           atomic_compare_exchange_strong(&heartbeat->probe_time, &last, now);
}

int64_t heartbeat_silence(const Heartbeat *heartbeat) {
    return heartbeat->statements ? 0 : clock_steady() - heartbeat->beat_time;
}
