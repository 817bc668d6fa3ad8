// The benchmark `trees`, in an arena that is rewound after each tree. Argument: the greatest depth.
#include <stdio.h>
#include <stdlib.h>

typedef struct Node {
    struct Node *left, *right;
} Node;

typedef struct Block {
    struct Block *next;
    Node nodes[4095];
} Block;

typedef struct {
    Block *block;
    Node *cursor, *limit;
} Arena;

static Block first;
static Arena arena = {&first, first.nodes, first.nodes + sizeof first.nodes / sizeof(Node)};

static Node *allocate(void) {
    if (arena.cursor == arena.limit) {
        if (!arena.block->next) {
            arena.block->next = malloc(sizeof(Block));
            arena.block->next->next = NULL;
        }
        Block *block = arena.block->next;
        arena = (Arena){block, block->nodes, block->nodes + sizeof block->nodes / sizeof(Node)};
    }
    return arena.cursor++;
}

static Node *build(int depth) {
    Node *node = allocate();
    node->left = depth == 0 ? NULL : build(depth - 1);
    node->right = depth == 0 ? NULL : build(depth - 1);
    return node;
}

static int size(const Node *node) {
    return node->left ? 1 + size(node->left) + size(node->right) : 1;
}

int main(int argc, char **argv) {
    int deepest = atoi(argv[1]);
    Node *lasting = build(deepest);
    for (int depth = 4; depth <= deepest; depth += 4) {
        int trees = 16 << (deepest - depth), nodes = 0;
        for (int i = 0; i < trees; i++) {
            Arena mark = arena;
            nodes += size(build(depth));
            arena = mark;
        }
        printf("%d %d\n", depth, nodes);
    }
    printf("%d\n", size(lasting));
}
