/* Rust takes its random bytes from bcryptprimitives.dll, which Wine 8 lacks. This stands in for it there. */

#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *buffer, SIZE_T length) {
    return RtlGenRandom(buffer, (ULONG)length);
}
