// Reads lines of `function first second`, and prints what each call returns.

#include <stdio.h>

const char VERSION_SYMBOL = 0;

extern unsigned long (*const functions[])(unsigned long, unsigned long);

// These exist only if the linker has kept the sections.
extern const char __start_larva_code[] __attribute__((weak));
extern const char __start_larva_roots[] __attribute__((weak)), __stop_larva_roots[] __attribute__((weak));

unsigned long global_root_bytes(void) { return __stop_larva_roots - __start_larva_roots; }

int main(void) {
    unsigned long function, first, second;
    while (scanf("%lu %lu %lu", &function, &first, &second) == 3)
        printf("%lu\n", functions[function](first, second));
    return __start_larva_code == NULL;
}
