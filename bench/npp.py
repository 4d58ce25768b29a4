"""A program for the JIT benchmarks: its first calls into NPP, whose results it prints.

Usage: npp.py FOLDER, which holds libnppc, libnppig and libnppist from toolkit 10.1.
"""

import ctypes
import hashlib
import json
import sys
import time

LIBRARIES = ("libnppig.so.10", "libnppist.so.10")


class Size(ctypes.Structure):
    _fields_ = (("width", ctypes.c_int), ("height", ctypes.c_int))


def main(folder: str) -> None:
    cuda = ctypes.CDLL("libcuda.so.1")
    context, source, result, scratch = (ctypes.c_void_p() for _ in range(4))
    pixels = bytes(i * 7 % 251 for i in range(4096))
    out = ctypes.create_string_buffer(4104)
    ctypes.CDLL(f"{folder}/libnppc.so.10")
    geometry, statistics = (ctypes.CDLL(f"{folder}/{name}") for name in LIBRARIES)
    codes = [cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)]
    codes.append(cuda.cuCtxSetCurrent(context))
    codes += [cuda.cuMemAlloc_v2(ctypes.byref(p), 1 << 20) for p in (source, result, scratch)]
    codes.append(cuda.cuMemcpyHtoD_v2(source, pixels, len(pixels)))
    total = ctypes.c_void_p((result.value or 0) + 4096)

    start = time.perf_counter()
    codes.append(geometry.nppiMirror_8u_C1R(source, 64, result, 64, Size(64, 64), 2))
    codes.append(statistics.nppiSum_8u_C1R(source, 64, Size(64, 64), scratch, total))
    codes.append(cuda.cuMemcpyDtoH_v2(out, result, len(out)))
    seconds = time.perf_counter() - start
    if any(codes) or out.raw[:4096] != pixels[::-1]:
        sys.exit(f"NPP failed: {codes}")
    print(json.dumps({"seconds": seconds, "digest": hashlib.sha256(out.raw).hexdigest()}))


if __name__ == "__main__":
    main(sys.argv[1])
