#pragma once

namespace cuvet {

/// From best to worst.
enum class Verdict { no_device_code, native, jit, unknown, partial, fails };

/// "no-device-code", "native", "jit", "unknown", "partial" or "fails".
const char* name_of(Verdict verdict);
constexpr bool runs(Verdict verdict) { return verdict <= Verdict::jit; }

}  // namespace cuvet
