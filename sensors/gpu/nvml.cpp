#include <ergon/sensors/gpu/nvml.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/system/shared_library.hpp>
#include <ergon/sensors/energy/background_meter.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon {

namespace {

// The parts of nvml.h that are used here, so that building needs no NVIDIA toolkit.
using NvmlDevice = void*;
constexpr int nvml_success = 0;
constexpr int nvml_not_found = 6;
constexpr int nvml_insufficient_size = 7;

struct NvmlProcessSample {
  unsigned pid;
  unsigned long long unix_microseconds;
  unsigned sm_percent;
  unsigned memory_percent;
  unsigned encoder_percent;
  unsigned decoder_percent;
};

/// Keeps NVML started. Its functions may be called from any thread.
class Nvml {
public:
  explicit Nvml(const std::string& name) : library_{name} { call("nvmlInit_v2"); }
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml() {
    if (auto* shut_down = library_.find<int()>("nvmlShutdown"))
      shut_down();
  }

  /// The arguments must have exactly the types of the function's parameters.
  template <class... Arguments>
  [[nodiscard]] int try_call(const char* function, Arguments... arguments) const {
    return library_.require<int(Arguments...)>(function)(arguments...);
  }

  template <class... Arguments>
  void call(const char* function, Arguments... arguments) const {
    check(function, try_call(function, arguments...));
  }

  void check(const char* function, int status) const {
    if (status != nvml_success)
      throw Error{fmt::format("{}: {}", function,
                              library_.require<const char*(int)>("nvmlErrorString")(status))};
  }

private:
  SharedLibrary library_;
};

struct NvmlGpu {
  std::shared_ptr<const Nvml> nvml;
  NvmlDevice device = nullptr;

  void sample_energy(PowerFeed& feed) const {
    unsigned long long millijoules = 0;
    nvml->call("nvmlDeviceGetTotalEnergyConsumption", device, &millijoules);
    feed.set_microjoules(millijoules * 1000, monotonic_seconds());
  }

  void sample_power(PowerFeed& feed) const {
    unsigned milliwatts = 0;
    nvml->call("nvmlDeviceGetPowerUsage", device, &milliwatts);
    feed.set_watts(milliwatts / 1e3, monotonic_seconds());
  }

  /// The driver samples at its own pace, at least once a second, so this looks back that far.
  [[nodiscard]] GpuUse sample_use() const {
    using namespace std::chrono;
    const auto since = static_cast<unsigned long long>(
        duration_cast<microseconds>(system_clock::now().time_since_epoch() - 1s).count());
    constexpr auto function = "nvmlDeviceGetProcessUtilization";
    constexpr unsigned most_samples = 1 << 16;
    std::vector<NvmlProcessSample> samples;
    unsigned count = 0;
    int status = nvml_insufficient_size;
    for (unsigned room = 256; status == nvml_insufficient_size && room <= most_samples; room *= 4) {
      samples.resize(count = room);
      status = nvml->try_call(function, device, samples.data(), &count, since);
    }
    if (status == nvml_not_found)
      return {};
    nvml->check(function, status);
    samples.resize(std::min<std::size_t>(count, samples.size()));
    std::ranges::sort(samples, {}, &NvmlProcessSample::unix_microseconds);
    GpuUse use;
    for (const auto& sample : samples)
      if (sample.pid != 0)
        use.share_of_pid[static_cast<int>(sample.pid)] =
            (sample.sm_percent + sample.encoder_percent + sample.decoder_percent) / 100.0;
    return use;
  }
};

/// GPUs before Volta have no energy counter. Throws if this one gives no power either.
Sampler nvml_sampler(const NvmlGpu& gpu) {
  constexpr double pause_seconds = 0.1;
  PowerFeed trial{""};
  auto sample = &NvmlGpu::sample_energy;
  try {
    gpu.sample_energy(trial);
  } catch (const Error&) {
    gpu.sample_power(trial);
    sample = &NvmlGpu::sample_power;
  }
  return {[gpu, sample](PowerFeed& feed, const StopSignal&) { (gpu.*sample)(feed); },
          pause_seconds};
}

} // namespace

void add_nvml_gpus(const std::string& library, Gpus& gpus) {
  const auto nvml = std::make_shared<const Nvml>(library);
  unsigned count = 0;
  nvml->call("nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) {
    MeterInfo info{gpus.next_device(), "NVML"};
    try {
      NvmlGpu gpu{nvml};
      nvml->call("nvmlDeviceGetHandleByIndex_v2", index, &gpu.device);
      gpus.meters.push_back(std::make_unique<BackgroundMeter>(info, nvml_sampler(gpu)));
      gpus.uses.push_back({{info.device}, [gpu](double) { return std::vector{gpu.sample_use()}; }});
    } catch (const Error& error) {
      info.problem = error.what();
      gpus.meters.push_back(std::make_unique<UnreadableMeter>(info));
    }
  }
}

} // namespace ergon
