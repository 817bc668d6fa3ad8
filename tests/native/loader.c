/* Loads two copies of the library of till.ant, each of which calls back into the other. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef int64_t Sell(uint8_t, int32_t);
typedef int32_t Each(bool (*)(int64_t, void *), void *);

static bool sell_again(int64_t sale, void *library) {
    ((void (*)(void))dlsym(library, "till_tidy"))();
    printf("%d\n", (int)((Sell *)dlsym(library, "till_sell"))(1, (int32_t)sale));
    return true;
}

int main(void) {
    void *first = dlopen("./libtill.so", RTLD_NOW | RTLD_GLOBAL), *second = dlopen("./libcopy.so", RTLD_NOW);
    if (!first || !second) return puts(dlerror());
    sell_again(5, first);
    sell_again(20, second);
    ((Each *)dlsym(first, "till_each"))(sell_again, second);
    dlclose(first);
    sell_again(1, dlopen("./libtill.so", RTLD_NOW));
    return 0;
}
