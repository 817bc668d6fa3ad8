/* Uses the library of shapes.lir. */
#include <stdio.h>

#include "libshapes.h"

static struct shapes_Point step(struct shapes_Point point) {
    return (struct shapes_Point){point.x + 1, point.y * 2};
}

int main(void) {
    struct shapes_Marker moved = shapes_move((struct shapes_Marker){{1.5, 3.5}, {7, 8, 9}, NULL}, step);
    struct shapes_Quotient quotient = shapes_divide(17, 5);
    printf("%g %g %d\n%d %d\n", moved.at.x, moved.at.y, moved.tag[2], quotient.whole, quotient.rest);
    return 0;
}
