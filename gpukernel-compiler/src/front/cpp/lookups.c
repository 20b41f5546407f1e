// A library that is preloaded into clang, and logs the files that it reads and the paths at which
// it finds nothing. clang itself reports only what it found. `lookups.rs` reads the log.

#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <linux/fcntl.h> // The C library's header would declare `open`, and may rename it.
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

// Appends a record: a letter for its kind, the path, and a NUL.
static void record(char kind, const char *path) {
  const int cause = errno;
  const char *name = getenv("GPUKERNEL_LOOKUPS");
  const int log = name != NULL ? (int)syscall(SYS_openat, AT_FDCWD, name, O_WRONLY | O_APPEND) : -1;
  const struct iovec parts[] = {{&kind, 1}, {(char *)path, strlen(path) + 1}};
  // A record that is lost could let a stale result pass for a fresh one.
  if (log < 0 || writev(log, parts, 2) != (ssize_t)(parts[1].iov_len + 1)) {
    abort();
  }
  close(log);
  errno = cause;
}

// `f` is a file that is not there, `a` a path with nothing at all, and `o` a file that was opened.
static int noted(int result, char kind, const char *path) {
  if (result < 0 && (errno == ENOENT || errno == ENOTDIR)) {
    record(kind, path);
  } else if (result >= 0 && kind == 'f') {
    const int cause = errno;
    const int folder = (int)syscall(SYS_openat, result, ".", O_PATH);
    errno = cause;
    // clang passes over a folder that has a header's name.
    record(folder < 0 ? 'o' : 'f', path);
    if (folder >= 0) {
      close(folder);
    }
  }
  return result;
}

static int note_library(struct dl_phdr_info *library, size_t size, void *unused) {
  (void)size;
  (void)unused;
  if (strstr(library->dlpi_name, "/libclang") != NULL ||
      strstr(library->dlpi_name, "/libLLVM") != NULL) {
    record('l', library->dlpi_name);
  }
  return 0;
}

// The program itself is often a small driver. `l` is a library that has the rest.
__attribute__((constructor)) static void note_libraries(void) {
  dl_iterate_phdr(note_library, NULL);
}

#define OPEN(name)                                                                                 \
  int name(const char *path, int flags, ...) {                                                     \
    va_list rest;                                                                                  \
    va_start(rest, flags);                                                                         \
    const int mode = (flags & (O_CREAT | __O_TMPFILE)) != 0 ? va_arg(rest, int) : 0;               \
    va_end(rest);                                                                                  \
    int (*const real)(const char *, int, ...) = dlsym(RTLD_NEXT, #name);                           \
    const int result = real(path, flags, mode);                                                    \
    return (flags & O_ACCMODE) == O_RDONLY ? noted(result, 'f', path) : result;                    \
  }

#define STAT(name)                                                                                 \
  int name(const char *path, void *status) {                                                       \
    int (*const real)(const char *, void *) = dlsym(RTLD_NEXT, #name);                             \
    return noted(real(path, status), 'a', path);                                                   \
  }

// What `stat` is in a program that was built for a C library before glibc 2.33.
#define OLD_STAT(name)                                                                             \
  int name(int version, const char *path, void *status) {                                          \
    (void)version;                                                                                 \
    return noted((int)syscall(SYS_newfstatat, AT_FDCWD, path, status, 0), 'a', path);              \
  }

OPEN(open)
OPEN(open64)
STAT(stat)
STAT(stat64)
OLD_STAT(__xstat)
OLD_STAT(__xstat64)
