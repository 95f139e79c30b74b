/* The API, apart from how a request arrives: over HTTP, or from a command in this process. Any thread. */
#pragma once

#include "api/message.h"
#include "service/service.h"

#define LARGEST_BODY (4 * MIB)

void api_answer(Service *service, const Request *request, Reply *reply);
