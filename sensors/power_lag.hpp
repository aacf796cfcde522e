#pragma once

namespace jetwatt::sensors {

// How far the rails' readings trail the load, with the averaging that a Jetson sets at boot. It is assumed where the
// setting is not known, since too long a wait for readings to settle is safer than too short a one.
inline constexpr double kJetsonLagSeconds = 0.43;

}  // namespace jetwatt::sensors
