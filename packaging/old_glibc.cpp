// The release links Debian's static codecs against glibc 2.28. These are the few functions that
// they take from later versions.
#include <fcntl.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

// Declared by their symbols, since the old headers define the same names inline.
int file_status(const char* path, void* status) __asm__("stat");
int descriptor_status(int fd, void* status) __asm__("fstat");
int link_status(const char* path, void* status) __asm__("lstat");
void random_bytes(void* buffer, size_t size) __asm__("arc4random_buf");

int file_status(const char* path, void* status) {
  return static_cast<int>(syscall(SYS_newfstatat, AT_FDCWD, path, status, 0));
}
int descriptor_status(int fd, void* status) {
  return static_cast<int>(syscall(SYS_fstat, fd, status));
}
int link_status(const char* path, void* status) {
  return static_cast<int>(syscall(SYS_newfstatat, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW));
}
void random_bytes(void* buffer, size_t size) {
  if (getrandom(buffer, size, 0) != static_cast<ssize_t>(size)) std::abort();
}
