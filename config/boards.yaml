# The Jetson modules that jetwatt knows. This table is compiled into the program.

# How a module's rails nest.
#   module:        the rails that add up to the module's power. If there is only one, it is the input rail.
#   inside:        for a rail, the rails that it already contains. They are never added to it.
#   summed_limit:  the rails that the INA3221's limit on summed current covers, where that limit has a meaning.
trees:
  nx:
    module: [VDD_IN]
    inside: {VDD_IN: [VDD_CPU_GPU_CV, VDD_SOC]}
  agx-orin:
    module: [VDD_GPU_SOC, VDD_CPU_CV, VIN_SYS_5V0]
    inside: {VIN_SYS_5V0: [VDDQ_VDD2_1V8AO]}
    summed_limit: [VDD_GPU_SOC, VDD_CPU_CV]
  thor:  # Both sums are unconfirmed. The kit's VIN rail is not the module's input: it feeds the carrier too.
    module: [VDD_GPU, VDD_CPU_SOC_MSS, VIN_SYS_5V0]
    summed_limit: [VDD_GPU, VDD_CPU_SOC_MSS]  # As on AGX Orin, the two rails that share a voltage.
  agx-xavier:
    module: [GPU, CPU, SOC, CV, VDDRQ, SYS5V]
  # JetPack 4 modules, recognised by the names of their rails alone.
  nano:
    module: [POM_5V_IN]
    inside: {POM_5V_IN: [POM_5V_GPU, POM_5V_CPU]}
  tx2:
    module: [VDD_IN]
    inside: {VDD_IN: [VDD_SYS_GPU, VDD_SYS_SOC, VDD_4V0_WIFI, VDD_SYS_CPU, VDD_SYS_DDR]}
  tx2-nx:
    module: [VDD_IN]
    inside: {VDD_IN: [VDD_CPU_GPU, VDD_SOC]}

# The first module that matches is taken, so a longer part number must come before a shorter one that it contains.
#   compatible:  the module matches if any of these occurs in the device tree's `compatible`.
#   monitors:    the I2C addresses of the module's own power monitors. Any other monitor is the carrier's.
#   under_voltage_alarm:  the over-current alarm that a sagging input raises.
#   datasheet:   the whole GPU at its top clock, and the memory's bandwidth at its own. A power mode may allow less.
#   super_gpu_megahertz:  the GPU's top clock if the same module is flashed with its Super modes.
#   advertised:  NVIDIA's headline, which is 2:4 sparse, in int8 or fp4. `dla_tops` is the part of it that the DLAs give.
#   event_cost:  the time that one event of an alarm costs, from published measurements of one board each. They are
#                `confirmed` if a load's slowing was measured against its events.
#                See docs/how-it-works/throttling.md.
modules:
  - name: Orin NX emulating a smaller module
    compatible: [p3767-0000-as-]
    tree: nx
    under_voltage_alarm: oc1
    monitors: [1-0040]
  - name: AGX Orin emulating a smaller module
    compatible: [-as-p3767, -as-p3701]
    tree: agx-orin
    monitors: [1-0040, 1-0041]
  - name: AGX Orin 32GB Super
    compatible: [p3701-0004-super]
    tree: agx-orin
    monitors: [1-0040, 1-0041]
    datasheet: {sms: 14, gpu_megahertz: 1300, memory_gigabytes_per_second: 204.8, memory_megahertz: 3199}  # Unconfirmed.
    advertised: {tops: 241, precision: int8, dla_tops: 92}
  - name: AGX Orin 32GB
    compatible: [p3701-0004]
    tree: agx-orin
    monitors: [1-0040, 1-0041]
    datasheet: {sms: 14, gpu_megahertz: 930, memory_gigabytes_per_second: 204.8, memory_megahertz: 3199}
    advertised: {tops: 200, precision: int8, dla_tops: 92}
  - name: AGX Orin 64GB
    compatible: [p3701-0005]
    tree: agx-orin
    monitors: [1-0040, 1-0041]
    datasheet: {sms: 16, gpu_megahertz: 1300, memory_gigabytes_per_second: 204.8, memory_megahertz: 3199}
    advertised: {tops: 275, precision: int8, dla_tops: 105}
  - name: AGX Orin Developer Kit
    compatible: [p3701-0000]
    tree: agx-orin
    monitors: [1-0040, 1-0041]
    datasheet: {sms: 16, gpu_megahertz: 1300, memory_gigabytes_per_second: 204.8, memory_megahertz: 3199}
    advertised: {tops: 275, precision: int8, dla_tops: 105}
  - name: AGX Orin Industrial
    compatible: [p3701-0008]
    tree: agx-orin
    monitors: [1-0040, 1-0041]
    datasheet: {sms: 16, gpu_megahertz: 1200, memory_gigabytes_per_second: 204.8, memory_megahertz: 3199}
    advertised: {tops: 248, precision: int8, dla_tops: 92}
  - name: AGX Orin  # Any other part number of the family.
    compatible: [p3701-]
    tree: agx-orin
    monitors: [1-0040, 1-0041]
  - name: Orin NX 16GB Super
    compatible: [p3767-0000-super]
    tree: nx
    under_voltage_alarm: oc1
    monitors: [1-0040]
    datasheet: {sms: 8, gpu_megahertz: 1173, memory_gigabytes_per_second: 102.4, memory_megahertz: 3199}
    advertised: {tops: 157, precision: int8, dla_tops: 80}
  - name: Orin NX 8GB Super
    compatible: [p3767-0001-super]
    tree: nx
    under_voltage_alarm: oc1
    monitors: [1-0040]
    datasheet: {sms: 8, gpu_megahertz: 1173, memory_gigabytes_per_second: 102.4, memory_megahertz: 3199}
    advertised: {tops: 117, precision: int8, dla_tops: 40}
  - name: Orin Nano 8GB Super
    compatible: [p3767-0003-super, p3767-0005-super]
    tree: nx
    under_voltage_alarm: oc1
    monitors: [1-0040]
    datasheet: {sms: 8, gpu_megahertz: 1020, memory_gigabytes_per_second: 102, memory_megahertz: 3199}
    advertised: {tops: 67, precision: int8}
    event_cost: {milliseconds: {oc3: 0.54}, confirmed: false}  # One study: 1.07 ms at half the clock.
  - name: Orin Nano 4GB Super
    compatible: [p3767-0004-super]
    tree: nx
    under_voltage_alarm: oc1
    monitors: [1-0040]
    datasheet: {sms: 4, gpu_megahertz: 1020, memory_gigabytes_per_second: 51, memory_megahertz: 3199}
    advertised: {tops: 34, precision: int8}
  - name: Orin NX 16GB
    compatible: [p3767-0000]
    super_gpu_megahertz: 1173
    tree: nx
    under_voltage_alarm: oc1
    monitors: [1-0040]
    datasheet: {sms: 8, gpu_megahertz: 918, memory_gigabytes_per_second: 102.4, memory_megahertz: 3199}
    advertised: {tops: 100, precision: int8, dla_tops: 40}
  - name: Orin NX 8GB
    compatible: [p3767-0001]
    super_gpu_megahertz: 1173
    tree: nx
    under_voltage_alarm: oc1
    monitors: [1-0040]
    datasheet: {sms: 8, gpu_megahertz: 765, memory_gigabytes_per_second: 102.4, memory_megahertz: 3199}
    advertised: {tops: 70, precision: int8, dla_tops: 20}
  - name: Orin Nano 8GB
    compatible: [p3767-0003, p3767-0005]
    super_gpu_megahertz: 1020
    tree: nx
    under_voltage_alarm: oc1
    monitors: [1-0040]
    datasheet: {sms: 8, gpu_megahertz: 625, memory_gigabytes_per_second: 68, memory_megahertz: 2133}
    advertised: {tops: 40, precision: int8}
  - name: Orin Nano 4GB
    compatible: [p3767-0004]
    super_gpu_megahertz: 1020
    tree: nx
    under_voltage_alarm: oc1
    monitors: [1-0040]
    datasheet: {sms: 4, gpu_megahertz: 625, memory_gigabytes_per_second: 34, memory_megahertz: 2133}
    advertised: {tops: 20, precision: int8}
  - name: Orin NX or Nano
    compatible: [p3767-]
    tree: nx
    under_voltage_alarm: oc1
    monitors: [1-0040]
  - name: Thor T5000
    compatible: [p3834-0008]
    tree: thor
    monitors: [2-0040]
    datasheet: {sms: 20, gpu_megahertz: 1575, memory_gigabytes_per_second: 273, memory_megahertz: 4266}
    advertised: {tops: 2070, precision: fp4}
    event_cost: {milliseconds: {oc2: 2.5, oc3: 0.20}, confirmed: true}  # GEMMs in MAXN.
  - name: Thor T4000
    compatible: [p3834-0000]
    tree: thor
    monitors: [2-0040]
    datasheet: {sms: 12, gpu_megahertz: 1530, memory_gigabytes_per_second: 273, memory_megahertz: 4266}
    advertised: {tops: 1200, precision: fp4}
  - name: Thor
    compatible: [p3834-]
    tree: thor
    monitors: [2-0040]
  - name: Xavier NX
    compatible: [p3668]
    tree: nx
    under_voltage_alarm: oc2
    monitors: [7-0040]
    datasheet: {sms: 6, gpu_megahertz: 1109, memory_gigabytes_per_second: 59.7, memory_megahertz: 1866}  # Unconfirmed.
  - name: AGX Xavier Industrial  # Its clocks are lower than the others'.
    compatible: [p2888-0008]
    tree: agx-xavier
    monitors: [1-0040, 1-0041]
  - name: AGX Xavier
    compatible: [p2888]
    tree: agx-xavier
    monitors: [1-0040, 1-0041]
    datasheet: {sms: 8, gpu_megahertz: 1377, memory_gigabytes_per_second: 136.5, memory_megahertz: 2133}  # Unconfirmed.
