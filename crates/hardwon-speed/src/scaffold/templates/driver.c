/* Reads a case from each line, makes its calls, and prints all their results on one line. */

/* SUBJECT */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What is left of the line, which is JSON. */
static char *json;

static void json_skip(void) {
    while (*json == ',' || *json == ' ') json++;
}

static void json_open(void) {
    json_skip();
    json++;
}

static int json_has_more(void) {
    json_skip();
    if (*json != ']') return 1;
    json++;
    return 0;
}

static long long json_integer(void) {
    json_skip();
    if (*json != 't' && *json != 'f') return strtoll(json, &json, 10);
    json += *json == 't' ? 4 : 5;
    return json[-2] == 'u';
}

static double json_fraction(void) {
    json_skip();
    return strtod(json, &json);
}

/* It has room to spare, in case the function writes into it. */
static char *json_text(size_t *length) {
    char *end, *text;
    json_open();
    for (end = json; *end != '"'; end++) end += *end == '\\';
    text = (char *)malloc(16 * (size_t)(end - json) + 256);
    for (*length = 0; json < end; json++) {
        static const char letters[] = "btnfr";
        int is_escape = *json == '\\';
        char c = *(json += is_escape);
        if (is_escape && c == 'u') {
            char digits[5] = {json[1], json[2], json[3], json[4], 0};
            c = (char)strtol(digits, NULL, 16);
            json += 4;
        } else if (is_escape && strchr(letters, c)) {
            c = "\b\t\n\f\r"[strchr(letters, c) - letters];
        }
        text[(*length)++] = c;
    }
    text[*length] = 0;
    json++;
    return text;
}

#define JSON_LIST(type, name, length, item)                                       \
    type *name = (type *)calloc(strcspn(json, "]") / 2 + 2, sizeof(type));        \
    size_t length = 0;                                                            \
    for (json_open(); json_has_more(); length++) name[length] = (type)item()

static void show_integer(long long value) { printf("%lld ", value); }

static void show_fraction(double value) { printf("%.17g ", value); }

static void show_text(const char *text, size_t length) {
    size_t i;
    printf("%lu:", (unsigned long)length);
    for (i = 0; i < length; i++) text[i] == '\n' ? fputs("\\n", stdout) : putchar(text[i]);
}

/* MORE */

static void make_call(void) {
    /* CALL */
}

int main(void) {
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, stdin) > 1) {
        json = line;
        for (json_open(); json_has_more(); json_has_more()) {
            json_open();
            make_call();
            fputs("; ", stdout);
        }
        putchar('\n');
        fflush(stdout);
    }
    return 0;
}
