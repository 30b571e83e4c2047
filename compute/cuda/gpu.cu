// Every call to CUDA and cuBLAS. It is the only code that cannot run without a GPU, so it decides
// as little as it can.

#include <array>
#include <stdexcept>

#include <cublas_v2.h>
#include <cuda_runtime.h>

#include "compute/cuda/device.h"

namespace clickmill::cuda {
namespace {

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string("CUDA could not ") + doing + ": " +
                           cudaGetErrorString(status));
}

void check(cublasStatus_t status, const char* doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string("cuBLAS could not ") + doing + ": " +
                           cublasGetStatusString(status));
}

// Without __grid_constant__, indexing an expression's terms would copy them for each thread.
template <class Kernel>
__global__ void __launch_bounds__(kBlockThreads) run(const __grid_constant__ Kernel kernel) {
  __shared__ float shared[kBlockThreads];
#pragma unroll
  for (int phase = 0; phase < kPhasesOf<Kernel>; ++phase) {
    if (phase > 0) __syncthreads();
    run_at(kernel, {phase, static_cast<int>(blockIdx.x), static_cast<int>(threadIdx.x), shared});
  }
}

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

class Gpu : public Device {
 public:
  explicit Gpu(int gpu) {
    check(cudaSetDevice(gpu), "open the GPU");
    check(cudaGetDeviceProperties(&properties_, gpu), "describe the GPU");
    for (Owned<cudaStream_t>& stream : streams_) stream = new_stream();
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "make an event");
    played_.reset(event, cudaEventDestroy);

    cublasHandle_t blas = nullptr;
    check(cublasCreate(&blas), "start");
    blas_.reset(blas, cublasDestroy);
    // With a workspace of its own, cuBLAS adds no allocation to a graph. Setting the stream drops
    // the workspace, so that comes first. The size is the one advised for Hopper.
    constexpr int64_t kWorkspaceBytes = 32 << 20;
    recorder_ = new_stream();
    workspace_ = allocate(kWorkspaceBytes);
    if (!workspace_) check(cudaErrorMemoryAllocation, "open the GPU");
    check(cublasSetStream(blas, recorder_.get()), "take a stream");
    check(cublasSetWorkspace(blas, workspace_.get(), kWorkspaceBytes), "take a workspace");
  }

  std::string name() const override { return properties_.name; }
  bool has_bfloat() const override { return properties_.major >= 8; }

  int64_t free_bytes() const override {
    size_t free = 0;
    size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "measure the free memory");
    return static_cast<int64_t>(free);
  }

  Memory allocate(int64_t bytes) override {
    char* memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();  // Or the next launch would report it.
      return nullptr;
    }
    check(status, "allocate memory");
    return {memory, cudaFree};
  }

  Memory allocate_pinned(int64_t bytes) override {
    char* memory = nullptr;
    check(cudaMallocHost(&memory, bytes), "pin host memory");
    return {memory, cudaFreeHost};
  }

  void upload(int stream, void* to, const void* from, int64_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, streams_[stream].get()),
          "copy to the GPU");
  }

  void download(int stream, void* to, const void* from, int64_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, streams_[stream].get()),
          "copy from the GPU");
  }

  Recording record(std::span<const Launch> launches) override {
    // Relaxed, because cuBLAS may set itself up when it first meets a kind of product.
    check(cudaStreamBeginCapture(recorder_.get(), cudaStreamCaptureModeRelaxed), "begin a graph");
    for (const Launch& each : launches) {
      std::visit([this](const auto& work) { launch(work); }, each);
    }
    cudaGraph_t graph = nullptr;
    check(cudaStreamEndCapture(recorder_.get(), &graph), "end a graph");
    const Owned<cudaGraph_t> owned_graph(graph, cudaGraphDestroy);
    cudaGraphExec_t runnable = nullptr;
    check(cudaGraphInstantiateWithFlags(&runnable, graph, 0), "instantiate a graph");
    return Owned<cudaGraphExec_t>(runnable, cudaGraphExecDestroy);
  }

  void play(int stream, const Recording& recording) override {
    const cudaStream_t on = streams_[stream].get();
    // A wait is for the event's latest record at the time of the call, or for nothing before any.
    check(cudaStreamWaitEvent(on, played_.get()), "order two steps");
    check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(recording.get()), on), "start a step");
    check(cudaEventRecord(played_.get(), on), "order two steps");
  }

  void wait(int stream) override {
    check(cudaStreamSynchronize(streams_[stream].get()), "finish a step");
  }

  bool is_idle(int stream) override {
    const cudaError_t status = cudaStreamQuery(streams_[stream].get());
    if (status != cudaErrorNotReady) check(status, "finish a step");
    return status == cudaSuccess;
  }

 private:
  static Owned<cudaStream_t> new_stream() {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "make a stream");
    return {stream, cudaStreamDestroy};
  }

  template <class Kernel>
  void launch(const Kernel& kernel) {
    static_assert(sizeof(Kernel) <= 4096, "too large for a kernel's arguments");
    void* arguments[] = {const_cast<Kernel*>(&kernel)};
    check(cudaLaunchKernel(run<Kernel>, blocks_of(kernel), kBlockThreads, arguments, 0,
                           recorder_.get()),
          "launch a kernel");
  }

  void launch(const Gemm& gemm) {
    const auto& [operands, m, n, k, a, b, c, batch, beta] = gemm;
    const float alpha = 1;
    const cudaDataType type = operands == Gemm::Operands::kBf16 ? CUDA_R_16BF : CUDA_R_32F;
    const cublasComputeType_t sums =
        operands == Gemm::Operands::kTf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
    const cublasOperation_t op_a = a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    const cublasOperation_t op_b = b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    check(batch == 1 ? cublasGemmEx(blas_.get(), op_a, op_b, m, n, k, &alpha, a.address, type,
                                    a.leading, b.address, type, b.leading, &beta, c.address,
                                    CUDA_R_32F, c.leading, sums, CUBLAS_GEMM_DEFAULT)
                     : cublasGemmStridedBatchedEx(
                           blas_.get(), op_a, op_b, m, n, k, &alpha, a.address, type, a.leading,
                           a.stride, b.address, type, b.leading, b.stride, &beta, c.address,
                           CUDA_R_32F, c.leading, c.stride, batch, sums, CUBLAS_GEMM_DEFAULT),
          "multiply matrices");
  }

  cudaDeviceProp properties_{};
  std::array<Owned<cudaStream_t>, kStreams> streams_;
  Owned<cudaStream_t> recorder_;
  Owned<cudaEvent_t> played_;
  Memory workspace_;
  Owned<cublasHandle_t> blas_;
};

std::vector<std::string> list_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw std::runtime_error("there is no NVIDIA driver, or it is older than CUDA " +
                             std::to_string(CUDART_VERSION / 1000) + " needs");
  }
  check(status == cudaSuccess && count == 0 ? cudaErrorNoDevice : status, "find a GPU");
  std::vector<std::string> uuids;
  for (int gpu = 0; gpu < count; ++gpu) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, gpu), "describe a GPU");
    uuids.emplace_back(properties.uuid.bytes, sizeof(properties.uuid.bytes));
  }
  return uuids;
}

std::unique_ptr<Device> open_gpu(int gpu) { return std::make_unique<Gpu>(gpu); }

}  // namespace

extern "C" __attribute__((visibility("default"))) const Module kClickmillCuda =
    module_of(list_gpus, open_gpu);

}  // namespace clickmill::cuda
