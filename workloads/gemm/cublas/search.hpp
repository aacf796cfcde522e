#pragma once

// What the tuner tries on a GPU. Both searches throw LoadError (kUnsupported) if the library can run nothing.

#include "workloads/gemm/cublas/gemm_memory.hpp"

namespace jetwatt::workloads::cuda {

// The library's first choice in this layout, for the load's blocks if it names any.
Method default_method(GemmMemory& memory, const Load& load, std::string_view layout);

// Empty if the layout or the algorithm, as Ready gives them, does not suit this load. Streams that it cannot use here
// give way to the usual ones.
std::optional<Method> named_method(GemmMemory& memory, const Load& load, const std::string& layout,
                                   const std::string& algorithm, const Block& block);

// The fastest of `shapes`, each with the library's first choice.
Shape search_shapes(GemmMemory& memory, const Load& load, std::span<const Shape> shapes, const Announce& announce);

struct Found {
  Method method;
  Tuning tuning;
};

// Layouts first, then blockings unless the load names one, then the library's suggestions, then changes to the best of
// those, one setting at a time.
Found search_methods(GemmMemory& memory, const Load& load, double l2_cache_bytes, const Announce& announce);

}  // namespace jetwatt::workloads::cuda
