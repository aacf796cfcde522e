#pragma once

#include "daemon/model/sample.hpp"

namespace jetwatt {

// Only a discrete GPU's driver reports whether the GPU is at its power limit. A Jetson's does not.
inline bool is_of_discrete_gpu(const Sample& window) {
  return static_cast<bool>(window.power_capped);
}

}  // namespace jetwatt
