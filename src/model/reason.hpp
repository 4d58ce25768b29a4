#pragma once

#include <string_view>

namespace cuvet::inline model {

// A stable code for why something is so. data/reasons.csv explains each one.
struct Reason {
  std::string_view code;

  bool operator==(const Reason&) const = default;
};

// Where a claim comes from: seen on hardware, stated by NVIDIA, or reasoned from those.
enum class Basis { measured, documented, inferred };
const char* name_of(Basis basis);

namespace reason {
constexpr Reason kNative{"native"};
constexpr Reason kJit{"jit"};
constexpr Reason kNoDeviceCode{"no-device-code"};
constexpr Reason kNoImage{"no-image"};
constexpr Reason kPtxTooNew{"ptx-too-new"};
constexpr Reason kPtxInvalid{"ptx-invalid"};
constexpr Reason kJitDisabled{"jit-disabled"};
constexpr Reason kJitForced{"jit-forced"};
constexpr Reason kCompressionTooNew{"compression-too-new"};
constexpr Reason kConcatTooNew{"concat-too-new"};
constexpr Reason kCubinTooNew{"cubin-too-new"};
constexpr Reason kLinkInputWithoutPtx{"link-input-without-ptx"};
constexpr Reason kRuntimeTooNew{"runtime-too-new"};
constexpr Reason kGpuTooNew{"gpu-too-new"};
constexpr Reason kGpuDropped{"gpu-dropped"};
constexpr Reason kWrongCpu{"wrong-cpu"};
constexpr Reason kPicksByArchitecture{"picks-by-architecture"};
constexpr Reason kLoadedOnDemand{"loaded-on-demand"};
constexpr Reason kDamaged{"damaged"};
constexpr Reason kUnreadable{"unreadable"};
constexpr Reason kUnsupportedFormat{"unsupported-format"};
constexpr Reason kUnknownImage{"unknown-image"};
constexpr Reason kNeedsDeviceLink{"needs-device-link"};
constexpr Reason kLimitReached{"limit-reached"};
constexpr Reason kFactsMissing{"facts-missing"};
constexpr Reason kNotInCatalog{"not-in-catalog"};
constexpr Reason kBeyondTables{"beyond-tables"};
constexpr Reason kDriverAssumed{"driver-assumed"};
constexpr Reason kSymbolTooNew{"symbol-too-new"};
constexpr Reason kMissingLibrary{"missing-library"};
constexpr Reason kMissingSymbol{"missing-symbol"};
constexpr Reason kWrongPython{"wrong-python"};
constexpr Reason kWrongNumpy{"wrong-numpy"};
constexpr Reason kMixedCudaMajors{"mixed-cuda-majors"};
constexpr Reason kStubDriver{"stub-driver"};
constexpr Reason kBundledDriver{"bundled-driver"};
constexpr Reason kCompatDriver{"compat-driver"};
constexpr Reason kDeclaredFloor{"declared-floor"};
constexpr Reason kStartRefused{"start-refused"};
constexpr Reason kStartInDoubt{"start-in-doubt"};
constexpr Reason kIgnored{"ignored"};
constexpr Reason kTooLarge{"too-large"};
constexpr Reason kVariantOverclaims{"variant-overclaims"};
constexpr Reason kUnreadNode{"unread-node"};
constexpr Reason kCompilerLacksGpu{"compiler-lacks-gpu"};
constexpr Reason kCompilerTooNew{"compiler-too-new"};
constexpr Reason kHostCompiler{"host-compiler"};
constexpr Reason kDefaultArchOnly{"default-arch-only"};
constexpr Reason kKernelOnlyTraps{"kernel-only-traps"};
constexpr Reason kAlternativeRuns{"alternative-runs"};
constexpr Reason kSetAside{"set-aside"};
constexpr Reason kPinConflict{"pin-conflict"};
constexpr Reason kPinCannotRun{"pin-cannot-run"};
constexpr Reason kCpuOnlyBuild{"cpu-only-build"};
constexpr Reason kMixedCudaBuilds{"mixed-cuda-builds"};
constexpr Reason kNoBuildForHost{"no-build-for-host"};
constexpr Reason kOverwrittenFile{"overwritten-file"};
constexpr Reason kCudnnTooOld{"cudnn-too-old"};
constexpr Reason kMixedCudnn{"mixed-cudnn"};
constexpr Reason kNeedsPreload{"needs-preload"};
constexpr Reason kNoDriver{"no-driver"};
constexpr Reason kNoGpu{"no-gpu"};
constexpr Reason kDriverMismatch{"driver-mismatch"};
constexpr Reason kDriverUnresponsive{"driver-unresponsive"};
constexpr Reason kDeviceSelection{"device-selection"};
constexpr Reason kJitLibraryMissing{"jit-library-missing"};
constexpr Reason kCacheOff{"jit-cache-off"};
constexpr Reason kCacheTooSmall{"jit-cache-too-small"};
constexpr Reason kCacheUnwritable{"jit-cache-unwritable"};
constexpr Reason kCacheNotKept{"jit-cache-not-kept"};
constexpr Reason kCannotWarm{"cannot-warm"};
constexpr Reason kCannotRewrite{"cannot-rewrite"};
constexpr Reason kSignatureLost{"signature-lost"};
constexpr Reason kNoPtxas{"no-ptxas"};
constexpr Reason kLeftAlone{"left-alone"};
constexpr Reason kPtxLowered{"ptx-lowered"};
constexpr Reason kOnlyWhatWasUsed{"only-what-was-used"};
constexpr Reason kSlimmedAway{"slimmed-away"};
constexpr Reason kLaunchRefused{"launch-refused"};
constexpr Reason kCallFailed{"call-failed"};
}  // namespace reason

// The CUDA errors that the rules predict. data/errors.csv has their names and messages.
namespace cuda_error {
constexpr int kStubLibrary = 34;
constexpr int kInsufficientDriver = 35;
constexpr int kNoDevice = 100;
constexpr int kInvalidImage = 200;
constexpr int kNoBinaryForGpu = 209;
constexpr int kInvalidPtx = 218;
constexpr int kUnsupportedPtxVersion = 222;
constexpr int kJitDisabled = 223;
constexpr int kNotFound = 500;
constexpr int kDriverMismatch = 803;
constexpr int kCompatNotSupported = 804;
}  // namespace cuda_error

}  // namespace cuvet::inline model
