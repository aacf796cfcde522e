#pragma once

// The Timing and the Audit that a load may ask for.

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "workloads/engine.hpp"
#include "workloads/gemm/sample.hpp"

namespace jetwatt::workloads {

// Of at least one time.
Timing timing_of(std::vector<double> seconds);

// Runs from 1 to kLargestBatch unchecked products, and gives the time of each.
using TimeEach = std::function<std::vector<double>(int products)>;

// Runs the load's warm-up and iterations. Empty if it asks for no iterations.
std::optional<Timing> time_products(const Load& load, double product_seconds, const Announce& announce,
                                    const TimeEach& time_each);

// An audit takes normal data whatever the load's: zeros are exact in any arithmetic.
Load audited(Load load);

// Without `tensor_cores`. Inputs narrower than fp32 must be the values of inputs_of() at their offsets in memory.
Audit audit_of(const Load& load, const Operands& operands, std::span<const Sample> samples);

// Of at least one value.
double mean(const std::vector<double>& values);
double median(std::vector<double> values);

}  // namespace jetwatt::workloads
