#include "daemon/config/yaml.hpp"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "text/decode.hpp"
#include "text/names.hpp"

namespace jetwatt::config {

struct Yaml::Node {
  enum class Kind { kEmpty, kScalar, kList, kMapping };
  Kind kind = Kind::kEmpty;
  int line = 1;
  std::string text;
  std::vector<std::shared_ptr<const Node>> children;  // A mapping's keys and values alternate.
  std::size_t values = 1;
  std::size_t depth = 1;
};

namespace {

using Node = Yaml::Node;
using enum Node::Kind;

constexpr std::string_view kSyntaxRemedy =
    R"(write "key: value", use plain spaces and no tab to indent and after the colon, and remove any shell prompt or torn line)";

// Builds the tree from the parser's events, so that a file past a limit is refused before it takes much memory.
class Builder : public YAML::EventHandler {
 public:
  std::shared_ptr<const Node> root = std::make_shared<Node>();

  void OnDocumentStart(const YAML::Mark& mark) override {
    mark_ = mark;
    // On some broken input the parser yields empty documents without end.
    if (++documents_ > 9) refuse("this is not valid YAML: look for a stray ',' or ']'");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(make(mark, kEmpty), anchor); }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    mark_ = mark;
    if (!anchors_.contains(anchor)) refuse("an alias may not refer to the value that contains it");
    add(anchors_[anchor], YAML::NullAnchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor, const std::string& value) override {
    auto node = make(mark, kScalar);
    if (open_.empty()) refuse(fmt::format("\"{}\" is no key and value: {}", value.substr(0, 80), kSyntaxRemedy));
    // To YAML it is a letter, so a key that it indents would land in the wrong mapping.
    if (value.starts_with("\u00A0")) refuse("this line has a no-break space: YAML needs plain spaces");
    node->text = value;
    node->values += value.size() / 64;
    add(node, anchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(make(mark, kList), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open(make(mark, kMapping), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  [[noreturn]] void refuse(const std::string& message) const { throw YAML::RepresentationException(mark_, message); }
  [[noreturn]] void too_deep() const { refuse(fmt::format("nested deeper than the limit of {} levels", kDeepestYaml)); }

  std::shared_ptr<Node> make(const YAML::Mark& mark, Node::Kind kind) {
    mark_ = mark;
    return std::make_shared<Node>(Node{kind, mark.line + 1});
  }

  void open(const std::shared_ptr<Node>& node, YAML::anchor_t anchor) {
    if (open_.size() >= kDeepestYaml) too_deep();
    open_.emplace_back(node, anchor);
  }

  void close() {
    const auto [node, anchor] = open_.back();
    open_.pop_back();
    add(node, anchor);
  }

  void add(const std::shared_ptr<const Node>& node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (open_.empty()) {
      if (node->kind == kEmpty) return;
      if (root->kind != kEmpty)
        refuse("a second YAML document starts here: keep one in a file, and indent its top keys alike");
      root = node;
      return;
    }
    Node& parent = *open_.back().first;
    parent.children.push_back(node);
    parent.values += node->values;
    parent.depth = std::max(parent.depth, node->depth + 1);
    if (parent.depth > kDeepestYaml + 1) too_deep();
    if (parent.values > kMostYamlValues) {
      refuse(fmt::format("more than the limit of {} values, with aliases expanded", kMostYamlValues));
    }
  }

  YAML::Mark mark_;
  int documents_ = 0;
  std::vector<std::pair<std::shared_ptr<Node>, YAML::anchor_t>> open_;
  std::map<YAML::anchor_t, std::shared_ptr<const Node>> anchors_;
};

}  // namespace

Yaml::Yaml(std::shared_ptr<const Node> node, std::string file, std::string path)
    : node_(std::move(node)), file_(std::move(file)), path_(std::move(path)) {}

Yaml Yaml::parse(const std::string& bytes, const std::string& file) {
  // To the parser such a file is one line, and after a comment at its top it would pass for an empty one.
  if (bytes.find('\r') != std::string::npos && bytes.find('\n') == std::string::npos)
    throw InputError(file + ": its lines end in a carriage return alone: save it with LF or CRLF line ends");
  std::istringstream stream(bytes);
  Builder builder;
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::ParserException& error) {
    throw InputError(fmt::format("{}:{}: this line or the one before is not YAML ({}): {}", file,
                                 std::max(error.mark.line, 0) + 1, text::printable(error.msg), kSyntaxRemedy));
  } catch (const YAML::Exception& error) {
    throw InputError(fmt::format("{}:{}: {}", file, std::max(error.mark.line, 0) + 1, text::printable(error.msg)));
  }
  return {builder.root, file, ""};
}

Yaml Yaml::load(const std::string& file) {
  return parse(text::read_file(file, kLargestYamlBytes), file);
}

void Yaml::refuse(std::string_view message) const {
  throw InputError(fmt::format("{}:{}: {}{}{}", file_, node_->line, path_, path_.empty() ? "" : ": ", message));
}

void Yaml::read(const std::vector<Key>& keys) const {
  if (node_->kind == kEmpty) return;
  std::vector<std::string> known;
  known.reserve(keys.size());
  for (const auto& each : keys) known.push_back(each.name);
  if (node_->kind != kMapping) refuse("expected lines of \"key: value\", with keys from " + text::join(known, ", "));

  std::vector<std::shared_ptr<const Node>> values(keys.size());
  for (std::size_t i = 0; i + 1 < node_->children.size(); i += 2) {
    const Yaml typed(node_->children[i], file_, path_);
    const auto& word = typed.node_->text;
    const auto found = std::find_if(known.begin(), known.end(), [&](auto& each) { return same_name(each, word); });
    if (found == known.end()) {
      typed.refuse(fmt::format(R"(unknown key "{}": the nearest known key is "{}")",
                               text::printable(word.substr(0, 80)), text::nearest(word, known)));
    }
    auto& value = values[found - known.begin()];
    if (value) typed.refuse(fmt::format("\"{}\" is given twice: keep one", *found));
    value = node_->children[i + 1];
  }
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!values[i] || values[i]->kind == kEmpty) continue;
    keys[i].read({values[i], file_, path_.empty() ? keys[i].name : path_ + "." + keys[i].name});
  }
}

std::vector<Yaml> Yaml::items() const {
  if (node_->kind != kList) return {*this};
  std::vector<Yaml> items;
  items.reserve(node_->children.size());
  for (const auto& child : node_->children) items.push_back({child, file_, path_});
  return items;
}

std::optional<Yaml> Yaml::find(std::string_view key) const {
  for (std::size_t i = 0; node_->kind == kMapping && i + 1 < node_->children.size(); i += 2) {
    const auto& value = node_->children[i + 1];
    if (!same_name(node_->children[i]->text, key) || value->kind == kEmpty) continue;
    return Yaml(value, file_, path_.empty() ? std::string(key) : fmt::format("{}.{}", path_, key));
  }
  return std::nullopt;
}

bool Yaml::has(std::string_view key) const {
  for (std::size_t i = 0; node_->kind == kMapping && i < node_->children.size(); i += 2) {
    if (same_name(node_->children[i]->text, key)) return true;
  }
  return false;
}

std::vector<std::string> Yaml::keys() const {
  std::vector<std::string> typed;
  for (std::size_t i = 0; node_->kind == kMapping && i < node_->children.size(); i += 2)
    typed.push_back(node_->children[i]->text);
  return typed;
}

bool Yaml::is_scalar() const {
  return node_->kind == kScalar;
}

const std::string& Yaml::text() const {
  if (!is_scalar()) refuse("expected a single value: put it in quotes if it has ':', '[' or '{' in it");
  return node_->text;
}

}  // namespace jetwatt::config
