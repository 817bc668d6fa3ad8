// Fills a balanced tree with accounts, then opens, closes and credits them at random. Arguments: accounts, changes.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { long balance; } Account;

typedef struct Node {
    int key, height;
    Account *account;
    struct Node *left, *right;
} Node;

static Account *open_account(long balance) {
    Account *account = malloc(sizeof *account);
    account->balance = balance;
    return account;
}

static int height_of(const Node *node) { return node ? node->height : 0; }
static int lean_of(const Node *node) { return height_of(node->left) - height_of(node->right); }

static void measure(Node *node) {
    int left = height_of(node->left), right = height_of(node->right);
    node->height = 1 + (left > right ? left : right);
}

static Node *rotate_right(Node *node) {
    Node *top = node->left;
    node->left = top->right;
    top->right = node;
    measure(node);
    measure(top);
    return top;
}

static Node *rotate_left(Node *node) {
    Node *top = node->right;
    node->right = top->left;
    top->left = node;
    measure(node);
    measure(top);
    return top;
}

static Node *rebalance(Node *node) {
    int lean = lean_of(node);
    if (lean > 1) {
        if (lean_of(node->left) < 0) node->left = rotate_left(node->left);
        return rotate_right(node);
    }
    if (lean < -1) {
        if (lean_of(node->right) > 0) node->right = rotate_right(node->right);
        return rotate_left(node);
    }
    measure(node);
    return node;
}

static Node *insert(Node *node, int key, Account *account) {
    if (!node) {
        node = malloc(sizeof *node);
        *node = (Node){key, 1, account};
        return node;
    }
    if (key < node->key) {
        node->left = insert(node->left, key, account);
    } else if (key > node->key) {
        node->right = insert(node->right, key, account);
    } else {
        free(node->account);
        node->account = account;
    }
    return rebalance(node);
}

static Node *remove_key(Node *node, int key) {
    if (!node) return NULL;
    if (key < node->key) {
        node->left = remove_key(node->left, key);
    } else if (key > node->key) {
        node->right = remove_key(node->right, key);
    } else {
        free(node->account);
        Node *heir = node->right, *left = node->left;
        if (!heir) {
            free(node);
            return left;
        }
        while (heir->left) heir = heir->left;
        node->key = heir->key;
        node->account = heir->account;
        heir->account = NULL;
        node->right = remove_key(node->right, heir->key);
    }
    return rebalance(node);
}

static Account *find(const Node *node, int key) {
    while (node && key != node->key) node = key < node->key ? node->left : node->right;
    return node ? node->account : NULL;
}

static long total(const Node *node) {
    return node ? total(node->left) + node->account->balance + total(node->right) : 0;
}

int main(int argc, char **argv) {
    int accounts = atoi(argv[1]), changes = atoi(argv[2]);
    Node *root = NULL;
    for (int i = 0; i < accounts; i++) root = insert(root, 2 * i, open_account(i));
    uint32_t seed = 1;
    for (int i = 0; i < changes; i++) {
        seed = seed * 1664525 + 1013904223;
        int key = (int)(seed >> 4) % (2 * accounts);
        Account *account;
        if (i % 3 == 0) root = insert(root, key, open_account(i));
        else if (i % 3 == 1) root = remove_key(root, key);
        else if ((account = find(root, key))) account->balance += i;
    }
    printf("%d %ld\n", height_of(root), total(root));
}
