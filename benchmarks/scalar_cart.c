/* The baseline that a C programmer would write first: a switch over postfix code, one case at a time. */
#include <math.h>

enum { X, V, MINUS_ONE, ADD, SUB, MUL, DIV, GT, ABS };

static float run(const unsigned char *code, const unsigned char *end, float x, float v) {
    float stack[256], *top = stack;
    for (; code < end; code++) {
        switch (*code) {
        case X: *++top = x; break;
        case V: *++top = v; break;
        case MINUS_ONE: *++top = -1; break;
        case ADD: top--; top[0] += top[1]; break;
        case SUB: top--; top[0] -= top[1]; break;
        case MUL: top--; top[0] *= top[1]; break;
        case DIV: top--; top[0] = top[1] == 0 ? 1 : top[0] / top[1]; break;
        case GT: top--; top[0] = top[0] > top[1] ? 1 : -1; break;
        case ABS: top[0] = fabsf(top[0]); break;
        }
    }
    return *top;
}

/* Returns the steps simulated over all cases; `starts` holds x and v of each. */
long simulate(const unsigned char *code, long length, const double *starts, long cases) {
    long total = 0;
    for (long c = 0; c < cases; c++) {
        double x = starts[2 * c], v = starts[2 * c + 1];
        for (int step = 0; step < 500 && x * x + v * v >= 0.01; step++, total++) {
            double push = run(code, code + length, (float)x, (float)v) > 0 ? 0.01 : -0.01;
            x += 0.02 * v;
            v += push;
        }
    }
    return total;
}
