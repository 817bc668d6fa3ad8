// Usage: launcher REPORT COMMAND...
// Runs the command, and writes its wall time in seconds and its peak resident memory in KiB to the report file.
// A child's peak starts from its parent's size, so the parent has to be small: the Python harness is not.
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CANNOT_RUN = 127, SIGNALLED = 128 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static int fail(const char *what) {
    perror(what);
    return CANNOT_RUN;
}

int main(int argc, char **argv) {
    if (argc < 3) return CANNOT_RUN;
    double start = now();
    pid_t child = fork();
    if (child < 0) return fail("fork");
    if (child == 0) {
        execvp(argv[2], argv + 2);
        return fail(argv[2]);
    }
    int status;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) < 0) return fail("wait4");
    double seconds = now() - start;

    FILE *report = fopen(argv[1], "w");
    if (!report || fprintf(report, "%.6f %ld\n", seconds, usage.ru_maxrss) < 0 || fclose(report)) return fail(argv[1]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
}
