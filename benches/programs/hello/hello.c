// The smallest useful program, for build times.
#include <stdio.h>

int main(void) {
    puts("Hello, world");
}
