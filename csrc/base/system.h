/* This is all that the core asks of the operating system, and the only C that differs by system. */
#pragma once

#include <errno.h>
#include <stdint.h>

#ifdef _WIN32
#include <io.h>
#include <windows.h>
#else
#include <sys/mman.h> /* On Linux, this defines MADV_HUGEPAGE. */
#include <unistd.h>
#endif

/* Acts as pread or pwrite. Several threads may use one descriptor. */
static inline int64_t htk_transfer_at(int descriptor, int writing, char *memory, size_t bytes,
                                      int64_t offset) {
#ifdef _WIN32
    HANDLE file = (HANDLE)_get_osfhandle(descriptor);
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD done, most = bytes < MAXLONG ? (DWORD)bytes : MAXLONG;
    if (writing ? WriteFile(file, memory, most, &done, &place)
                : ReadFile(file, memory, most, &done, &place))
        return done;
    errno = GetLastError() == ERROR_DISK_FULL ? ENOSPC : EIO;
    return -1;
#else
    return writing ? pwrite(descriptor, memory, bytes, offset)
                   : pread(descriptor, memory, bytes, offset);
#endif
}
