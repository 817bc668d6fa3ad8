/* The C side of client.ant. It is compiled without frame pointers. */
#include <pthread.h>
#include <stdint.h>

/* Calls back with rubbish in every register that it must save, the frame pointer among them. */
int64_t scramble(int64_t (*callback)(int64_t), int64_t argument) {
    __asm__ volatile("mov $-1, %%rbx; mov $8, %%rbp; mov $1, %%r12; mov $2, %%r13; mov $3, %%r14; mov $4, %%r15\n"
                     "mov %%rsp, %%r14; sub $128, %%rsp; and $-16, %%rsp; call *%%rax; mov %%r14, %%rsp"
                     : "+a"(callback), "+D"(argument)
                     :
                     : "rbx", "rbp", "r12", "r13", "r14", "r15", "rcx", "rdx", "rsi", "r8", "r9", "r10", "r11", "memory");
    return (int64_t)callback;
}

/* Reads the number only after the callback. */
int64_t read_after(const int64_t *number, void (*callback)(void)) {
    callback();
    return *number;
}

void on_threads(void *(*work)(void *)) {
    pthread_t threads[4];
    for (intptr_t i = 0; i < 4; i++) pthread_create(&threads[i], 0, work, (void *)i);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
}

int32_t fetch(const volatile int32_t *address) {
    __asm__ volatile("mov $8, %%rbp" ::: "rbp");
    return *address + 1;
}

/* The loader runs this while the program is looking for its first import. */
void client_greet(void);
__attribute__((constructor)) static void start(void) { client_greet(); }
