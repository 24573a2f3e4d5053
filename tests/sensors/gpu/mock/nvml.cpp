// Stands in for NVIDIA's library, with three GPUs: one with an energy counter and 300 processes,
// one that gives only its power, and one that gives nothing.

#include <atomic>

namespace {

enum Status { success = 0, not_supported = 3, insufficient_size = 7 };

struct ProcessSample {
  unsigned pid;
  unsigned long long time;
  unsigned sm, memory, encoder, decoder;
};

int devices[] = {0, 1, 2};
std::atomic<int> users;
std::atomic<unsigned long long> millijoules{5'000'000};

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

void mock_add_millijoules(unsigned long long amount) {
  millijoules += amount;
}

int mock_users() {
  return users;
}

int nvmlInit_v2() {
  ++users;
  return success;
}

int nvmlShutdown() {
  --users;
  return success;
}

const char* nvmlErrorString(int status) {
  return status == not_supported ? "Not Supported" : "Unknown Error";
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 3;
  return success;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** device) {
  *device = &devices[index];
  return success;
}

int nvmlDeviceGetTotalEnergyConsumption(void* device, unsigned long long* energy) {
  *energy = millijoules;
  return device == &devices[0] ? success : not_supported;
}

int nvmlDeviceGetPowerUsage(void* device, unsigned* milliwatts) {
  *milliwatts = 75'500;
  return device == &devices[2] ? not_supported : success;
}

int nvmlDeviceGetProcessUtilization(void* device, ProcessSample* samples, unsigned* count,
                                    unsigned long long since) {
  constexpr unsigned processes = 300;
  if (device != &devices[0])
    return not_supported;
  const bool fits = *count >= processes;
  *count = processes;
  if (!fits)
    return insufficient_size;
  for (unsigned i = 0; i < processes; ++i)
    samples[i] = {1000 + i, since + 1, 0, 0, 0, 0};
  samples[0].sm = 60;
  samples[processes - 1] = {1299, since + 1, 15, 90, 0, 5};
  return success;
}
}
// NOLINTEND(readability-identifier-naming)
