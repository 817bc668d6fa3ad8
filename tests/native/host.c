/* Uses the library of till.ant. It is C and C++ at once. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "libtill.h"
#include "libtill.h"

static bool add(int64_t sale, void *sum) {
    till_tidy();
    *(int64_t *)sum += sale;
    return true;
}

static void *sell(void *unused) {
    static pthread_mutex_t counter = PTHREAD_MUTEX_INITIALIZER;
    till_tidy(); /* They all arrive while the library starts. */
    for (int i = 0; i < 200; i++) {
        pthread_mutex_lock(&counter);
        till_sell(1, 2);
        pthread_mutex_unlock(&counter);
    }
    return unused;
}

static int use(void) {
    puts("first");
    printf("%d\n", (int)till_sell(100, 3));
    printf("%d\n", (int)till_pick(NULL, NULL)(1, 7));
    int64_t sum = 0;
    int32_t count = till_each(add, &sum);
    printf("%d %d\n", count, (int)sum);

    struct sigaction action;
    stack_t stack;
    sigaction(SIGSEGV, NULL, &action);
    sigaltstack(NULL, &stack);
    printf("%d %d\n", action.sa_handler == SIG_DFL, stack.ss_flags == SS_DISABLE);
    till_say(-3, 0.5f, 2.25);
    /* It flushes nothing. */
    _exit(0);
}

int main(int count, char **words) {
    const char *mode = words[count - 1];
    if (strcmp(mode, "use") == 0) return use();
    if (strcmp(mode, "panic") == 0) till_item(2);
    if (strcmp(mode, "throw") == 0) till_fail();
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, sell, NULL);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    printf("%d\n", (int)till_total());
    return 0;
}
