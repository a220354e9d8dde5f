#include <headrace/embedding.hpp>

namespace headrace {

Pipeline Pipeline::load(std::string file_or_name) {
  Pipeline pipeline;
  pipeline.file_or_name_ = std::move(file_or_name);
  return pipeline;
}

Pipeline Pipeline::parse(std::string yaml) {
  Pipeline pipeline;
  pipeline.yaml_ = std::move(yaml);
  return pipeline;
}

Pipeline& Pipeline::set(const std::string& name, const std::string& value) {
  settings_.push_back(name + "=" + value);
  return *this;
}

Pipeline& Pipeline::add(std::string name, Step step) {
  parts_.push_back({std::move(name), std::move(step)});
  return *this;
}

Pipeline& Pipeline::allow_starting_over() {
  may_start_over_ = true;
  return *this;
}

Pipeline& Pipeline::remove(std::string name) {
  parts_.push_back({.name = std::move(name), .step = {}, .is_removal = true});
  return *this;
}

}  // namespace headrace
