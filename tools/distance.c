/* distance PORT MILLISECONDS MEGABYTES_PER_SECOND
 *
 * Puts an HTTP server on loopback far away: it delays each reply, and caps the speed of each connection. It prints the
 * port that it listens on. It is in C because it shares the cores with what is being measured. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define STEP (512 * 1024)

static struct sockaddr_in server;
static double delay, bytes_per_second;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void sleep_until(double moment) {
    struct timespec time = {(time_t)moment, (long)((moment - (double)(time_t)moment) * 1e9)};
    if (moment > now())
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static bool drain(int pipe, int to, ssize_t size) {
    for (ssize_t sent; size > 0; size -= sent)
        if ((sent = splice(pipe, NULL, to, NULL, (size_t)size, 0)) <= 0)
            return false;
    return true;
}

/* Bytes from the client after bytes from the server begin a request, since no client here sends two at once. */
static void relay(int client, int upstream, const int pipe[2]) {
    struct pollfd ends[] = {{.fd = client, .events = POLLIN}, {.fd = upstream, .events = POLLIN}};
    double due = 0;
    for (bool is_replying = true; poll(ends, 2, -1) > 0;) {
        bool was_replying = is_replying;
        is_replying = !ends[0].revents;
        ssize_t size = splice(is_replying ? upstream : client, NULL, pipe[1], NULL, STEP, 0);
        if (is_replying != was_replying)
            due = now() + (is_replying ? 0 : delay);
        sleep_until(due);
        if (size <= 0 || !drain(pipe[0], is_replying ? client : upstream, size))
            return;
        due += is_replying ? (double)size / bytes_per_second : 0;
    }
}

static void *serve(void *argument) {
    int client = *(int *)argument, upstream = socket(AF_INET, SOCK_STREAM, 0), pipe[2];
    free(argument);
    if (upstream >= 0 && connect(upstream, (struct sockaddr *)&server, sizeof server) == 0 && pipe2(pipe, 0) == 0) {
        setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        setsockopt(upstream, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        fcntl(pipe[0], F_SETPIPE_SZ, STEP);
        relay(client, upstream, pipe);
        close(pipe[0]);
        close(pipe[1]);
    }
    if (upstream >= 0)
        close(upstream);
    close(client);
    return NULL;
}

static int start_listening(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = server.sin_addr};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, SOMAXCONN) ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address})) {
        perror("distance");
        exit(1);
    }
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    return listener;
}

int main(int count, char **arguments) {
    if (count != 4)
        return fputs("usage: distance PORT MILLISECONDS MEGABYTES_PER_SECOND\n", stderr), 2;
    server = (struct sockaddr_in){.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtol(arguments[1], NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    delay = strtod(arguments[2], NULL) / 1e3;
    bytes_per_second = strtod(arguments[3], NULL) * 1e6;
    signal(SIGPIPE, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    for (int listener = start_listening();;) {
        pthread_t thread;
        int *client = malloc(sizeof *client);
        if (!client || (*client = accept(listener, NULL, NULL)) < 0 || pthread_create(&thread, NULL, serve, client)) {
            perror("distance");
            exit(1);
        }
        pthread_detach(thread);
    }
}
