// Walks the syntax tree of a small functional script, whose values are counted by reference. Argument: runs.
// The script is in prefix notation: `fn NAME PARAMETER BODY` is a function, `@ F X` a call, and only nil is false.
#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char script[] =
    "let fib fn fib n if < n 2 n + @ fib - n 1 @ fib - n 2 "
    "let range fn range n if < n 1 nil cons n @ range - n 1 "
    "let map fn _ f fn each l if l cons @ f head l @ each tail l nil "
    "let sum fn sum l if l + head l @ sum tail l 0 "
    "fn _ n + @ fib 12 @ sum @ @ map fn _ x + x n @ range 200";

typedef struct Node Node;

typedef struct Value {
    enum { INTEGER, PAIR, CLOSURE, FRAME } kind;
    int owners;
    union {
        long amount;
        struct { struct Value *head, *tail; };
        struct { const Node *body; struct Value *outer; };
        struct { struct Value *callee, *argument; };
    };
} Value;

struct Node {
    enum { LITERAL, VARIABLE, FUNCTION, CALL, IF, ARITHMETIC, CONS, PART } kind;
    char sign;
    bool is_callee, is_head;
    int depth;
    Value *constant;
    const Node *operands[3];
};

static Value *make(Value contents) {
    Value *value = malloc(sizeof *value);
    *value = contents;
    value->owners = 1;
    return value;
}

static Value *integer(long amount) { return make((Value){INTEGER, .amount = amount}); }

static Value *retain(Value *value) {
    if (value) value->owners++;
    return value;
}

static void release(Value *value) {
    if (!value || --value->owners > 0) return;
    switch (value->kind) {
    case INTEGER: break;
    case PAIR: release(value->head); release(value->tail); break;
    case CLOSURE: release(value->outer); break;
    case FRAME: release(value->callee); release(value->argument); break;
    }
    free(value);
}

static Value *expect(Value *value, int kind) {
    if (!value || value->kind != kind) abort();
    return value;
}

static long take_amount(Value *value) {
    long amount = expect(value, INTEGER)->amount;
    release(value);
    return amount;
}

static Value *run(const Node *node, Value *frame);

// Takes over the caller's references to both.
static Value *apply(Value *callee, Value *argument) {
    Value *frame = make((Value){FRAME, .callee = expect(callee, CLOSURE), .argument = argument});
    Value *result = run(callee->body, frame);
    release(frame);
    return result;
}

static Value *run(const Node *node, Value *frame) {
    switch (node->kind) {
    case LITERAL: return retain(node->constant);
    case VARIABLE:
        for (int i = 0; i < node->depth; i++) frame = frame->callee->outer;
        return retain(node->is_callee ? frame->callee : frame->argument);
    case FUNCTION: return make((Value){CLOSURE, .body = node->operands[0], .outer = retain(frame)});
    default: break;
    }
    Value *first = run(node->operands[0], frame);
    switch (node->kind) {
    case CALL: return apply(first, run(node->operands[1], frame));
    case IF: {
        const Node *branch = node->operands[first ? 1 : 2];
        release(first);
        return run(branch, frame);
    }
    case ARITHMETIC: {
        long a = take_amount(first), b = take_amount(run(node->operands[1], frame));
        return node->sign == '+' ? integer(a + b) : node->sign == '-' ? integer(a - b) : a < b ? integer(1) : NULL;
    }
    case CONS: return make((Value){PAIR, .head = first, .tail = run(node->operands[1], frame)});
    default: {
        expect(first, PAIR);
        Value *part = retain(node->is_head ? first->head : first->tail);
        release(first);
        return part;
    }
    }
}

static const char *scope[32];
static int scope_count;

static const char *next_word(void) {
    static char *rest = script;
    return strsep(&rest, " ");
}

static const Node *parse(void);

static Node *with_operands(Node contents, int count) {
    Node *node = malloc(sizeof *node);
    *node = contents;
    for (int i = 0; i < count; i++) node->operands[i] = parse();
    return node;
}

static const Node *body(const char *name, const char *parameter) {
    scope[scope_count++] = name;
    scope[scope_count++] = parameter;
    const Node *function = with_operands((Node){FUNCTION}, 1);
    scope_count -= 2;
    return function;
}

static const Node *parse(void) {
    const char *word = next_word();
    if (!strcmp(word, "nil")) return with_operands((Node){LITERAL}, 0);
    if (!strcmp(word, "@")) return with_operands((Node){CALL}, 2);
    if (!strcmp(word, "if")) return with_operands((Node){IF}, 3);
    if (strchr("+-<", *word)) return with_operands((Node){ARITHMETIC, .sign = *word}, 2);
    if (!strcmp(word, "cons")) return with_operands((Node){CONS}, 2);
    if (!strcmp(word, "head") || !strcmp(word, "tail")) return with_operands((Node){PART, .is_head = *word == 'h'}, 1);
    if (!strcmp(word, "fn")) {
        const char *name = next_word();
        return body(name, next_word());
    }
    if (!strcmp(word, "let")) {
        const char *name = next_word();
        const Node *bound = parse();
        return with_operands((Node){CALL, .operands = {body("_", name), bound}}, 0);
    }
    if (isdigit(*word)) return with_operands((Node){LITERAL, .constant = integer(atol(word))}, 0);
    int back = 0;
    while (strcmp(scope[scope_count - 1 - back], word)) back++;
    return with_operands((Node){VARIABLE, .depth = back / 2, .is_callee = back % 2 == 1}, 0);
}

int main(int argc, char **argv) {
    int runs = atoi(argv[1]);
    Value *entry = run(parse(), NULL);
    long total = 0;
    for (int n = 0; n < runs; n++) total += take_amount(apply(retain(entry), integer(n)));
    printf("%ld\n", total);
}
