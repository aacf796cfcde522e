#pragma once

#include <algorithm>
#include <type_traits>
#include <utility>
#include <vector>

namespace jetwatt {

// Appends `item` unless the list has it already, and tells whether it did.
template <class Item>
bool add_once(std::vector<Item>& list, std::type_identity_t<Item> item) {
  if (std::find(list.begin(), list.end(), item) != list.end()) return false;
  list.push_back(std::move(item));
  return true;
}

}  // namespace jetwatt
