// Builds and walks many short-lived binary trees beside a long-lived one. Argument: the greatest depth.
#include <stdio.h>
#include <stdlib.h>

typedef struct Node {
    struct Node *left, *right;
} Node;

static Node *build(int depth) {
    Node *node = malloc(sizeof *node);
    node->left = depth == 0 ? NULL : build(depth - 1);
    node->right = depth == 0 ? NULL : build(depth - 1);
    return node;
}

static int size(const Node *node) {
    return node->left ? 1 + size(node->left) + size(node->right) : 1;
}

static void release(Node *node) {
    if (node->left) {
        release(node->left);
        release(node->right);
    }
    free(node);
}

int main(int argc, char **argv) {
    int deepest = atoi(argv[1]);
    Node *lasting = build(deepest);
    for (int depth = 4; depth <= deepest; depth += 4) {
        int trees = 16 << (deepest - depth), nodes = 0;
        for (int i = 0; i < trees; i++) {
            Node *tree = build(depth);
            nodes += size(tree);
            release(tree);
        }
        printf("%d %d\n", depth, nodes);
    }
    printf("%d\n", size(lasting));
}
