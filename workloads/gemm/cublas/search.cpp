#include "workloads/gemm/cublas/search.hpp"

#include <fmt/core.h>

#include <set>

#include "workloads/gemm/blocks.hpp"

namespace jetwatt::workloads::cuda {
namespace {

constexpr std::array<std::string_view, 4> kLayouts{"NN", "TN", "NT", "TT"};

// With Sizing::kAuto, the part of the time for tuning that goes to the shape.
constexpr double kShapeShare = 0.35;

// Where a product takes longer, a candidate is tried on its first block alone.
constexpr double kLongProductSeconds = 0.035;

LoadError no_algorithm(const Load& load, std::string_view where) {
  return {
      FailureKind::kUnsupported,
      fmt::format("cuBLASLt has no algorithm for {} at {}x{}x{} in {} on this GPU. Use dimensions that are multiples "
                  "of 16, or another --precision",
                  name(load.precision), load.shape.m, load.shape.n, load.shape.k, where)};
}

// Small tiles are left to the heuristic: on a large product one of them could outlast the whole search.
constexpr std::array<std::int32_t, 9> kLargeTiles{
    CUBLASLT_MATMUL_TILE_128x256, CUBLASLT_MATMUL_TILE_256x128, CUBLASLT_MATMUL_TILE_128x128,
    CUBLASLT_MATMUL_TILE_128x192, CUBLASLT_MATMUL_TILE_192x128, CUBLASLT_MATMUL_TILE_64x256,
    CUBLASLT_MATMUL_TILE_256x64,  CUBLASLT_MATMUL_TILE_128x64,  CUBLASLT_MATMUL_TILE_64x128};

constexpr std::array<std::int32_t, 6> kClusters{CUBLASLT_CLUSTER_SHAPE_2x1x1, CUBLASLT_CLUSTER_SHAPE_1x2x1,
                                                CUBLASLT_CLUSTER_SHAPE_2x2x1, CUBLASLT_CLUSTER_SHAPE_1x1x1,
                                                CUBLASLT_CLUSTER_SHAPE_4x1x1, CUBLASLT_CLUSTER_SHAPE_1x4x1};

// Settings near those of a good method, the likeliest first. The library will refuse most of them.
std::vector<Settings> neighbours(const Method& method) {
  const Settings centre = settings_of(method.algorithm());
  std::vector<Settings> found;
  const auto vary = [&](Setting setting, std::int32_t value) { found.emplace_back(centre)[setting] = value; };

  vary(kSwizzle, centre[kSwizzle] == 0 ? 1 : 0);
  if (centre[kCluster] != CUBLASLT_CLUSTER_SHAPE_AUTO) {
    for (const std::int32_t cluster : kClusters) vary(kCluster, cluster);
  }
  for (const std::int32_t most : capability(method.algorithm(), CUBLASLT_ALGO_CAP_CUSTOM_OPTION_MAX)) {
    for (std::int32_t option = 0; option <= std::min(most, 7); ++option) vary(kOption, option);
  }
  for (const std::int32_t tile : kLargeTiles) vary(kTile, tile);
  for (const std::int32_t stages : capability(method.algorithm(), CUBLASLT_ALGO_CAP_STAGES_IDS)) vary(kStages, stages);
  for (const std::int32_t parts : {centre[kSplitK] / 2, 2 * std::max(centre[kSplitK], 1)}) {
    if (parts < 1) continue;
    vary(kSplitK, parts);
    found.back()[kReduction] = parts > 1 ? CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE : CUBLASLT_REDUCTION_SCHEME_NONE;
  }
  return found;
}

// The other families that do the same arithmetic, at the large tiles.
std::vector<Settings> other_families(const Method& method) {
  std::vector<Settings> found;
  const std::vector<Algorithm> families = method.matmul->families();
  for (const std::int32_t tile : kLargeTiles) {
    for (const Algorithm& family : families) {
      if (arithmetic_of(family) != arithmetic_of(method.algorithm())) continue;
      const std::vector<std::int32_t> tiles = capability(family, CUBLASLT_ALGO_CAP_TILE_IDS);
      if (std::find(tiles.begin(), tiles.end(), tile) == tiles.end()) continue;
      Settings settings = settings_of(family);
      settings[kTile] = tile;
      found.push_back(settings);
      for (const std::int32_t stages : capability(family, CUBLASLT_ALGO_CAP_STAGES_IDS)) {
        found.emplace_back(settings)[kStages] = stages;
      }
    }
  }
  return found;
}

// Whole or in blocks, and one of the library's first three choices or not. The others are often kernels with smaller
// tiles, which save up to 3 % of the cycles on Hopper, and lose about as much in clock at the power limit.
std::size_t group_of(const Matmul& matmul, const Settings& settings) {
  const auto first_choices =
      std::span(matmul.suggestions()).first(std::min<std::size_t>(3, matmul.suggestions().size()));
  const bool favoured = std::ranges::count(first_choices, settings, settings_of) > 0;
  return (matmul.regions().size() > 1 ? 2 : 0) + (favoured ? 0 : 1);
}

class MethodSearch {
 public:
  MethodSearch(GemmMemory& memory, const Load& load, double l2_cache_bytes, const Announce& announce)
      : memory_(memory),
        load_(load),
        blocks_(load.block ? std::vector{*load.block} : blocks_to_search(load, l2_cache_bytes)),
        tuner_(memory.trials(methods_, announce)) {}

  Found run() {
    screen_layouts();
    screen_blocks();
    screen_suggestions();
    screen_neighbours();
    const Tuning tuning = tuner_.choose([this](std::size_t screened) { return variants_of(screened); });
    return {methods_[tuning.fastest], tuning};
  }

 private:
  bool products_are_long() const { return product_seconds_.value_or(0) > kLongProductSeconds; }

  // The whole product, with each use of streams.
  std::vector<std::size_t> variants_of(std::size_t screened) {
    std::vector<std::size_t> variants;
    Method method = methods_[screened];
    method.first_block_only = false;
    for (const Streams streams : memory_.streams_for(*method.matmul)) {
      method.streams = streams;
      variants.push_back(methods_.size());
      methods_.push_back(method);
    }
    return variants;
  }

  void screen(const Matmul& matmul, const Settings& settings) {
    if (!seen_.emplace(&matmul, settings).second) return;
    auto method = memory_.method(matmul, settings);
    if (!method) return;
    method->first_block_only = matmul.regions().size() > 1 && products_are_long();
    const Region made = method->first_block_only ? matmul.regions().front() : matmul.operands().c.whole();
    methods_.push_back(*method);
    const double parts = load_.shape.operations() / Shape{made.rows, made.columns, load_.shape.k}.operations();
    const auto seconds = tuner_.screen(methods_.size() - 1, group_of(matmul, settings), parts);
    if (!seconds) return;
    product_seconds_ = std::min(*seconds, product_seconds_.value_or(*seconds));
    tuner_.allow(tuning_seconds(load_.tune, *product_seconds_) * (load_.sizing == Sizing::kAuto ? 1 - kShapeShare : 1));
  }

  void screen_first_choice(std::string_view layout, const Block& block) {
    const Matmul& matmul = memory_.matmul(load_.shape, layout, block);
    if (matmul.suggestions().empty() || std::ranges::count(runnable_, &matmul) > 0) return;
    runnable_.push_back(&matmul);
    screen(matmul, settings_of(matmul.suggestions().front()));
  }

  const Matmul& best_matmul() const {
    const auto leader = tuner_.leader();
    return leader ? *methods_[*leader].matmul : *runnable_.front();
  }

  // Those with a candidate that is close to the fastest, in the order in which they were screened.
  std::vector<const Matmul*> close_matmuls() const {
    std::set<const Matmul*> close;
    for (const std::size_t candidate : tuner_.close_candidates()) close.insert(methods_[candidate].matmul);
    std::vector<const Matmul*> ordered = runnable_;
    std::erase_if(ordered, [&](const Matmul* matmul) { return !close.empty() && !close.contains(matmul); });
    return ordered;
  }

  // The first is the call that PyTorch makes: the whole product in NN, by the library's first choice. However long that
  // took, TN is tried too if one block of it will do, and in int8, where it can be ten times as fast.
  void screen_layouts() {
    for (const std::string_view layout : kLayouts) {
      const bool in_blocks = products_are_long() && !blocks_.empty();
      const bool always =
          layout == natural_layout(load_.precision) || (layout == "TN" && in_blocks && blocks_.front() != kNoBlocks);
      if (!always && !tuner_.may_screen()) break;
      screen_first_choice(layout, in_blocks ? blocks_.front() : load_.block.value_or(kNoBlocks));
    }
    if (runnable_.empty()) throw no_algorithm(load_, "any layout");
  }

  // Each blocking in the best layout, then the best blocking in the other good layouts.
  void screen_blocks() {
    if (load_.block) return;
    const std::vector<const Matmul*> layouts = close_matmuls();
    const std::string layout = best_matmul().layout();
    if (!products_are_long()) screen_first_choice(layout, kNoBlocks);
    for (const Block& block : blocks_) {
      if (tuner_.may_screen()) screen_first_choice(layout, block);
    }
    const Block best = best_matmul().block();
    for (const Matmul* other : layouts) {
      if (tuner_.may_screen() && is_affordable(best)) screen_first_choice(other->layout(), best);
    }
  }

  // A long product is not tried whole again, if it can be split.
  bool is_affordable(const Block& block) const {
    return block != kNoBlocks || !products_are_long() || load_.block || blocks_.empty();
  }

  void screen_suggestions() {
    std::vector<const Matmul*> close = close_matmuls();
    std::erase_if(close, [this](const Matmul* matmul) { return !is_affordable(matmul->block()); });
    for (std::size_t rank = 1; !close.empty(); ++rank) {
      std::erase_if(close, [rank](const Matmul* matmul) { return rank >= matmul->suggestions().size(); });
      for (const Matmul* matmul : close) {
        if (!tuner_.may_screen(0.6)) return;
        screen(*matmul, settings_of(matmul->suggestions()[rank]));
      }
    }
  }

  // Each step tries the neighbours of the best candidate whose neighbours are still untried.
  void screen_neighbours() {
    std::set<std::size_t> visited;
    while (tuner_.may_screen()) {
      std::vector<std::size_t> open = tuner_.close_candidates();
      std::erase_if(open, [&](std::size_t candidate) {
        return visited.contains(candidate) || !is_affordable(methods_[candidate].matmul->block());
      });
      if (open.empty()) return;
      visited.insert(open.front());
      const Method centre = methods_[open.front()];
      screen_all(*centre.matmul, neighbours(centre));
      // Another family is less likely to be faster than another setting, so families are tried later.
      if (visited.size() >= 3 || open.size() == 1) screen_all(*centre.matmul, other_families(centre));
    }
  }

  void screen_all(const Matmul& matmul, const std::vector<Settings>& all) {
    for (const Settings& settings : all) {
      if (!seen_.contains({&matmul, settings}) && tuner_.may_screen()) screen(matmul, settings);
    }
  }

  GemmMemory& memory_;
  const Load& load_;
  std::vector<Block> blocks_;
  std::vector<Method> methods_;
  Tuner tuner_;
  std::optional<double> product_seconds_;  // Of a whole product, by the fastest candidate.
  std::vector<const Matmul*> runnable_;
  std::set<std::pair<const Matmul*, Settings>> seen_;
};

}  // namespace

Method default_method(GemmMemory& memory, const Load& load, std::string_view layout) {
  if (std::find(kLayouts.begin(), kLayouts.end(), layout) == kLayouts.end()) {
    throw LoadError(FailureKind::kUnsupported, "a load's layout must be NN, NT, TN or TT");
  }
  const Matmul& matmul = memory.matmul(load.shape, layout, load.block.value_or(kNoBlocks));
  if (matmul.suggestions().empty()) throw no_algorithm(load, fmt::format("layout {}", layout));
  return memory.method(matmul, settings_of(matmul.suggestions().front())).value();
}

std::optional<Method> named_method(GemmMemory& memory, const Load& load, const std::string& layout,
                                   const std::string& algorithm, const Block& block) {
  const auto settings = parse_settings(algorithm.substr(0, algorithm.find(';')));
  if (!settings || std::find(kLayouts.begin(), kLayouts.end(), layout) == kLayouts.end()) return std::nullopt;
  const auto usual = memory.method(memory.matmul(load.shape, layout, block), *settings);
  if (!usual) return std::nullopt;
  std::vector<Method> methods{*usual};
  Method other = on_one_stream(*usual);
  if (other.description() == algorithm) methods.front() = other;
  for (const Streams streams : memory.streams_for(*usual->matmul)) {
    other.streams = streams;
    if (other.description() == algorithm) methods.front() = other;
  }
  if (!memory.trials(methods, {}).run(0, 1)) return std::nullopt;
  return methods.front();
}

Shape search_shapes(GemmMemory& memory, const Load& load, std::span<const Shape> shapes, const Announce& announce) {
  std::vector<Method> methods;
  Tuner tuner(memory.trials(methods, announce));
  tuner.allow(kShapeShare * tuning_seconds(load.tune, 1));
  for (Load sized = load; const Shape& shape : shapes) {
    if (!tuner.may_screen(2)) break;
    sized.shape = shape;
    sized.block.reset();
    methods.push_back(default_method(memory, sized, natural_layout(load.precision)));
    tuner.screen(methods.size() - 1, methods.size());
  }
  return shapes[tuner.choose().fastest];
}

Found search_methods(GemmMemory& memory, const Load& load, double l2_cache_bytes, const Announce& announce) {
  return MethodSearch(memory, load, l2_cache_bytes, announce).run();
}

}  // namespace jetwatt::workloads::cuda
