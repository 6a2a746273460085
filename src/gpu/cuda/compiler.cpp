#include "gpu/cuda/compiler.hpp"

#include <nvrtc.h>

#include <memory>

#include "runtime/fail.hpp"

namespace gable::detail::gpu {
namespace {

constexpr const char* language_option = "--std=c++20";
constexpr const char* lambda_option = "--device-as-default-execution-space";  // generic lambdas need it

void check_nvrtc(nvrtcResult status) {
  if (status != NVRTC_SUCCESS) fail<DeviceError>("NVRTC: {}", nvrtcGetErrorString(status));
}

}  // namespace

std::string nvrtc_identity() {
  int major = 0;
  int minor = 0;
  check_nvrtc(nvrtcVersion(&major, &minor));
  return fmt::format("NVRTC {}.{} {} {}", major, minor, language_option, lambda_option);
}

std::string nvrtc_compile(const Card& card, const Source& source) {
  nvrtcProgram program = nullptr;
  check_nvrtc(nvrtcCreateProgram(&program, source.text.c_str(), "gable.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program, nvrtcDestroyProgram);

  const std::string architecture = "--gpu-architecture=" + card.architecture;
  const char* options[] = {language_option, lambda_option, architecture.c_str(),
                           source.contract ? "--fmad=true" : "--fmad=false"};
  std::size_t size = 0;
  if (const nvrtcResult status = nvrtcCompileProgram(program, std::size(options), options); status != NVRTC_SUCCESS) {
    check_nvrtc(nvrtcGetProgramLogSize(program, &size));
    std::string log(size, '\0');
    check_nvrtc(nvrtcGetProgramLog(program, log.data()));
    fail<DeviceError>("a kernel does not compile for {} ({}): {}", card.architecture, nvrtcGetErrorString(status),
                      log.c_str());
  }
  check_nvrtc(nvrtcGetCUBINSize(program, &size));
  std::string cubin(size, '\0');
  check_nvrtc(nvrtcGetCUBIN(program, cubin.data()));
  return cubin;
}

}  // namespace gable::detail::gpu
