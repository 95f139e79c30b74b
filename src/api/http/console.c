/* The web console's files, which the build makes from web/. They hold no data, so they need no token. */
/* ccache:disable, since it does not notice when an embedded file changes. */
#include "api/call.h"

static const unsigned char PAGE[] = {
#embed "console/index.html"
};

static const unsigned char SCRIPT[] = {
#embed "console/console.js"
};

static const unsigned char STYLES[] = {
#embed "console/console.css"
};

static const unsigned char ICON[] = {
#embed "console/icon.svg"
};

static bool send_file(Call *call, const char *content_type, const unsigned char *bytes, size_t size) {
    call->reply->content_type = content_type;
    buffer_append(&call->reply->body, bytes, size);
    return true;
}

static bool get_page(Call *call, Error *error) {
    (void)error;
    return send_file(call, "text/html; charset=utf-8", PAGE, sizeof PAGE);
}

static bool get_script(Call *call, Error *error) {
    (void)error;
    return send_file(call, "text/javascript; charset=utf-8", SCRIPT, sizeof SCRIPT);
}

static bool get_styles(Call *call, Error *error) {
    (void)error;
    return send_file(call, "text/css; charset=utf-8", STYLES, sizeof STYLES);
}

static bool get_icon(Call *call, Error *error) {
    (void)error;
    return send_file(call, "image/svg+xml", ICON, sizeof ICON);
}

const Route CONSOLE_ROUTES[] = {
    {"GET", "/", ANYONE, get_page, NULL, NULL},
    {"GET", "/console.js", ANYONE, get_script, NULL, NULL},
    {"GET", "/console.css", ANYONE, get_styles, NULL, NULL},
    {"GET", "/icon.svg", ANYONE, get_icon, NULL, NULL},
    {0},
};
