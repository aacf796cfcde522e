#pragma once

#include <optional>
#include <vector>

#include "workloads/gemm/cublas/cublas_lt.hpp"
#include "workloads/gemm/matrix.hpp"
#include "workloads/load.hpp"

namespace jetwatt::workloads::cuda {

// What NVIDIA recommends for Hopper and later.
constexpr std::size_t kWorkspaceBytes = std::size_t{32} << 20U;

class Matmul;

// How products, or their blocks, and their checks share CUDA streams:
//   one        Each is checked before the next begins.
//   side       They follow one another, and a check runs on the SMs that the next one's last tiles leave idle.
//   alternate  They take turns on two streams, so the next one's first tiles use those SMs too. That saves cycles, but
//              the tiles fall out of step and read more from DRAM.
JETWATT_ENUM(Streams, "use of streams", kOne, kSide, kAlternate)

// A way to make a product.
struct Method {
  const Matmul* matmul = nullptr;
  std::vector<Algorithm> algorithms;  // For the first block, then for each other size of block.
  Streams streams = Streams::kOne;
  bool first_block_only = false;  // Stands in for a product that is too long for a trial, on one stream.

  const Algorithm& algorithm() const { return algorithms.front(); }
  // "id 66, tile 23, ...; streams side"
  std::string description() const { return describe(settings_of(algorithm())) + "; streams " + name(streams); }
};

// One GEMM in one layout and one blocking, as cuBLASLt sees it. The handle and the inputs must outlive it. Throws
// LoadError.
class Matmul {
 public:
  Matmul(cublasLtHandle_t handle, Precision precision, const Operands& operands, const Block& block);

  // The output has no memory: each product names its own.
  const Operands& operands() const { return operands_; }
  std::string layout() const { return {operands_.a.transposed ? 'T' : 'N', operands_.b.transposed ? 'T' : 'N'}; }

  const Block& block() const { return block_; }
  // One region if the product is made whole.
  const std::vector<Region>& regions() const { return regions_; }

  // The library's heuristic list for the first block, its own choice first. Empty if it cannot run every block.
  const std::vector<Algorithm>& suggestions() const { return sizes_.front().suggestions; }

  // Each algorithm that the library has for these types, not yet configured.
  std::vector<Algorithm> families() const;

  // Empty if the library cannot run these settings here.
  std::optional<Method> resolve(const Settings& settings) const;

  // Makes one region of the output.
  void enqueue(const Method& method, const Region& region, const Matrix& output, void* workspace,
               CUstream stream) const;

 private:
  // The blocks at the edges make up to three more sizes.
  struct Size {
    Block block;
    LtOwner<cublasLtMatrixLayout_t> a;
    LtOwner<cublasLtMatrixLayout_t> b;
    LtOwner<cublasLtMatrixLayout_t> c;
    std::vector<Algorithm> suggestions;
  };

  // The number of sizes if there is none like the region.
  std::size_t size_index(const Region& region) const;
  std::vector<Algorithm> ask_heuristic(const Size& size) const;
  std::optional<Algorithm> resolve_for(const Size& size, const Settings& settings) const;
  std::optional<Algorithm> family(int id) const;

  cublasLtHandle_t handle_;
  Operands operands_;
  Block block_;
  std::vector<Region> regions_;
  cublasComputeType_t compute_type_;
  cudaDataType scale_type_;
  LtOwner<cublasLtMatmulDesc_t> operation_;
  std::vector<Size> sizes_;
};

}  // namespace jetwatt::workloads::cuda
