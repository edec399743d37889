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
    long long value = 0, sign;
    json_skip();
    if (*json == 't' || *json == 'f') {
        json += *json == 't' ? 4 : 5;
        return json[-2] == 'u';
    }
    sign = *json == '-' ? -1 : 1;
    for (json += sign < 0; *json >= '0' && *json <= '9'; json++) value = 10 * value + (*json - '0');
    return sign * value;
}

static double json_fraction(void) {
    json_skip();
    return strtod(json, &json);
}

/* It has room to spare, in case the function writes into it. */
static char *json_text(size_t *length) {
    char *end, *text;
    json_open();
    for (end = json + strcspn(json, "\"\\"); *end != '"'; end += strcspn(end, "\"\\")) end += 2;
    text = (char *)malloc(16 * (size_t)(end - json) + 256);
    for (*length = 0;; json++) {
        static const char letters[] = "btnfr";
        size_t plain = strcspn(json, "\"\\");
        char c;
        memcpy(text + *length, json, plain);
        *length += plain;
        if ((json += plain) == end) break;
        if ((c = *++json) == 'u') {
            char digits[5] = {json[1], json[2], json[3], json[4], 0};
            c = (char)strtol(digits, NULL, 16);
            json += 4;
        } else if (strchr(letters, c)) {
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

/* Printing takes longer than many functions, so a call's later integers and long strings only enter a digest. */
static unsigned long long digest, integers_shown;

static void add_to_digest(unsigned long long value) {
    digest = (digest ^ digest >> 32 ^ value) * 0x9E3779B97F4A7C15ull + 1;
}

static void show_integer(long long value) {
    if (integers_shown++ < 4) printf("%lld ", value);
    else add_to_digest((unsigned long long)value);
}

static void show_fraction(double value) { printf("%.17g ", value); }

static void show_text(const char *text, size_t length) {
    size_t i;
    show_integer((long long)length);
    for (i = 0; i < length; i += 8) {
        unsigned long long word = 0;
        if (length - i >= 8) memcpy(&word, text + i, 8);
        else memcpy(&word, text + i, length - i);
        add_to_digest(word);
    }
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
            digest = integers_shown = 0;
            make_call();
            printf("#%llx; ", digest);
        }
        putchar('\n');
        fflush(stdout);
    }
    return 0;
}
