#include "driver/api.hpp"

#include <dlfcn.h>

#include "base/format.hpp"

namespace cuvet {

DriverApi open_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw DriverUnavailable(dlerror());
  const auto bind = [&]<typename Function>(Function*& slot, const char* name) {
    slot = reinterpret_cast<Function*>(dlsym(library, name));
    if (slot == nullptr) throw DriverUnavailable(format("libcuda.so.1 lacks {}", name));
  };
  DriverApi api;
  CuResult (*get_version)(int*) = nullptr;
  bind(get_version, "cuDriverGetVersion");
  get_version(&api.version);
  Dl_info place{};
  if (dladdr(reinterpret_cast<void*>(get_version), &place) != 0) api.path = place.dli_fname;
  bind(api.init, "cuInit");
  bind(api.device_count, "cuDeviceGetCount");
  bind(api.device_get, "cuDeviceGet");
  bind(api.device_name, "cuDeviceGetName");
  bind(api.device_attribute, "cuDeviceGetAttribute");
  bind(api.device_memory, "cuDeviceTotalMem_v2");
  return api;
}

}  // namespace cuvet
