#include <fmt/core.h>

#include <cmath>

#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

std::string design_amount(const DesignFigureType& type, double value) {
  return type.format == nullptr ? duration(value) : fmt::format(fmt::runtime(type.format), value / type.unit);
}

}  // namespace

std::string DesignFigureType::words(const DesignFigure& figure) const {
  if (!figure.value) return figure.certainty == Certainty::kNever ? "never" : "unknown";
  const std::string amount = design_amount(*this, *figure.value);
  if (figure.certainty == Certainty::kAtLeast) return "over " + amount;
  if (figure.certainty == Certainty::kAtMost) return "under " + amount;
  return figure.certainty == Certainty::kProjected ? amount + ", projected" : amount;
}

std::string DesignFigureType::change(double difference) const {
  const std::string size = design_amount(*this, std::abs(difference));
  return size == design_amount(*this, 0) ? "none" : (difference < 0 ? "-" : "+") + size;
}

}  // namespace jetwatt::report
