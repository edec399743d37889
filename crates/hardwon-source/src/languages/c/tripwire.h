/* It includes no header, since the file's own feature macros have to come first. */
#ifndef HARDWON_TRIP
#define HARDWON_TRIP
#ifdef __cplusplus
extern "C" {
#endif
extern int hardwon_creat(const char *, unsigned) __asm__("creat");
extern int hardwon_close(int) __asm__("close");
extern int hardwon_access(const char *, int) __asm__("access");
void hardwon_trip(unsigned id, const char *mark);
__attribute__((weak)) void hardwon_trip(unsigned id, const char *mark) {
    static char seen[1 << 20];
    if (id < sizeof seen && !seen[id]) {
        seen[id] = 1;
        hardwon_close(hardwon_creat(mark, 0600));
        if (hardwon_access(HARDWON_SWITCH, 0) == 0) {
            __builtin_trap();
        }
    }
}
#ifdef __cplusplus
}
#endif
#endif
#line 1
