// The smallest useful program, for build and start-up times.
#include <stdio.h>

int main(void) {
    puts("Hello, world");
}
