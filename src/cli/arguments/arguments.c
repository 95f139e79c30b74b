/* Reads the command line. */
#include "base/buffer.h"
#include "cli/arguments/command.h"

typedef struct Parser {
    Invocation *invocation;
    char **next;
    const char *parameters[PARAM_COUNT];
} Parser;

/* Where a flag's value goes. `slot` is NULL when the command has no such flag. */
typedef struct Option {
    const char **slot;
    const char *name;
    bool is_switch;
    char separator;
} Option;

static bool takes_flag(const Command *command, FlagId flag) {
    for (const FlagId *own = command ? command->flags : NULL; own && *own != FLAG_COUNT; own++)
        if (*own == flag)
            return true;
    return flag < COMMON_FLAG_COUNT;
}

static bool is_called(const Flag *flag, const char *name) {
    return strcmp(name, flag->name) == 0 || (flag->alias && strcmp(name, flag->alias) == 0) ||
           (name[0] && name[0] == flag->letter && !name[1]);
}

static bool takes_parameter(const Command *command, ParameterId id) {
    return id < PARAM_COUNT && command && (command->groups & GROUP_BIT(PARAMETERS[id].group));
}

static Option find_option(Parser *parser, const char *name) {
    Invocation *invocation = parser->invocation;
    for (FlagId flag = 0; flag < FLAG_COUNT; flag++)
        if (is_called(&FLAGS[flag], name) && takes_flag(invocation->command, flag))
            return (Option){&invocation->flags[flag], FLAGS[flag].name, !FLAGS[flag].value, FLAGS[flag].separator};
    ParameterId id = strcmp(name, "F") == 0   ? PARAM_FIELD_DELIMITER
                     : strcmp(name, "E") == 0 ? PARAM_ENCODING
                                              : parameter_find(name);
    if (takes_parameter(invocation->command, id))
        return (Option){&parser->parameters[id], PARAMETERS[id].name, PARAMETERS[id].kind == KIND_BOOL, '\0'};
    return (Option){0};
}

static bool fail_unknown(const Invocation *invocation, const char *name, Error *error) {
    Nearest nearest = {.word = name};
    for (FlagId flag = 0; flag < FLAG_COUNT; flag++)
        if (takes_flag(invocation->command, flag))
            nearest_consider(&nearest, FLAGS[flag].name);
    for (ParameterId id = 0; id < PARAM_COUNT; id++)
        if (takes_parameter(invocation->command, id))
            nearest_consider(&nearest, PARAMETERS[id].name);
    invocation_misused(invocation, error, "There is no flag %s%s%s.", name[1] ? "--" : "-", name,
                       invocation->command ? "" : " before a command");
    return nearest.best && ADVISE(error, "Did you mean --%s?", nearest.best);
}

static bool take_switch(Parser *parser, Option option, const char *value, Error *error) {
    const char *following = *parser->next;
    if (!value && following && (strcmp(following, "true") == 0 || strcmp(following, "false") == 0))
        value = *parser->next++;
    bool is_on = true;
    if (value && !parse_flag_bool(value, &is_on))
        return FAIL(error, ERROR_USAGE, "--%s is true or false, not \"%s\".", option.name, value);
    *option.slot = is_on ? "true" : "false";
    return true;
}

static bool take_flag(Parser *parser, const char *argument, Error *error) {
    char *value = arena_string(&parser->invocation->arena, argument + (argument[1] == '-' ? 2 : 1));
    char *name = strsep(&value, "=");
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    Option option = find_option(parser, name);
    if (!option.slot && !value && text_starts_with(text_of(name), "no")) {
        Option negated = find_option(parser, name + (name[2] == '_' ? 3 : 2));
        if (negated.is_switch)
            return take_switch(parser, negated, "false", error);
    }
    if (!option.slot)
        return fail_unknown(parser->invocation, name, error);
    if (option.is_switch)
        return take_switch(parser, option, value, error);
    if (!value && !*parser->next)
        return invocation_misused(parser->invocation, error, "--%s needs a value.", option.name);
    value = value ? value : *parser->next++;
    *option.slot = option.separator && *option.slot
                       ? arena_printf(&parser->invocation->arena, "%s%c%s", *option.slot, option.separator, value)
                       : value;
    return true;
}

/* SQL may begin with a comment. */
static bool is_flag(const char *argument) {
    char after_name = argument[strcspn(argument, "= \n")];
    return argument[0] == '-' && argument[strspn(argument, "-")] && (after_name == '=' || !after_name);
}

static bool take_arguments(Parser *parser, Error *error) {
    Invocation *invocation = parser->invocation;
    bool flags_ended = false;
    while (*parser->next) {
        const char *argument = *parser->next++;
        if (!flags_ended && strcmp(argument, "--") == 0) {
            flags_ended = true;
        } else if (!flags_ended && is_flag(argument)) {
            if (!take_flag(parser, argument, error))
                return false;
        } else if (invocation->command) {
            invocation->words[invocation->word_count++] = argument;
        } else if (!command_find(argument, &invocation->command, error)) {
            return false;
        }
    }
    return true;
}

static bool read_format(Invocation *invocation, Error *error) {
    static const struct {
        const char *name;
        OutputFormat format;
    } FORMATS[] = {{"pretty", OUTPUT_PRETTY},
                   {"json", OUTPUT_JSON},
                   {"csv", OUTPUT_CSV},
                   {"prettyjson", OUTPUT_JSON},
                   {"sparse", OUTPUT_PRETTY}};
    const char *name = invocation->flags[FLAG_FORMAT];
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        if (!name || text_is_word(text_of(name), FORMATS[i].name)) {
            invocation->format = FORMATS[i].format;
            return true;
        }
    }
    return FAIL(error, ERROR_USAGE, "--format is pretty, json or csv, not \"%s\".", name);
}

static bool read_json_params(Invocation *invocation, Error *error) {
    const char *json = invocation->flags[FLAG_PARAMS];
    if (!json || *json != '@')
        return !json || params_set_from_json(&invocation->params, json, error) ||
               (!strchr(json, '{') && ADVISE(error, "To read them from a file, write --params=@FILE."));
    Buffer text = {0};
    bool ok = (buffer_append_path(&text, json + 1) ||
               FAIL(error, ERROR_USAGE, "Cannot read the parameters in %s.", json + 1)) &&
              params_set_from_json(&invocation->params, buffer_string(&text), error);
    buffer_free(&text);
    return ok;
}

static bool read_parameter_flags(Parser *parser, Error *error) {
    Params *params = &parser->invocation->params;
    for (ParameterId id = 0; id < PARAM_COUNT; id++) {
        if (parser->parameters[id] && !params_set(params, id, parser->parameters[id], error))
            return false;
        const char *secret = parameter_takes_reference(id) ? params->values[id] : NULL;
        if (secret && !(invocation_read_secret(parser->invocation, PARAMETERS[id].name, &secret, error) &&
                        params_set(params, id, secret, error)))
            return false;
    }
    return true;
}

bool invocation_parse(Invocation *invocation, char **arguments, Error *error) {
    *invocation = (Invocation){0};
    size_t count = 0;
    while (arguments[count])
        count++;
    invocation->words = arena_alloc(&invocation->arena, (count + 1) * sizeof(char *));
    Parser parser = {.invocation = invocation, .next = arguments};
    return take_arguments(&parser, error) && read_format(invocation, error) && read_json_params(invocation, error) &&
           read_parameter_flags(&parser, error);
}
