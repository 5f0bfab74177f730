<?xml version="1.0"?>
<!-- Three fingers and a thumb, hanging from a palm that faces down. Positive angles close them. -->
<robot name="hand">
  <link name="palm">
    <collision><geometry><box size="0.1 0.076 0.02"/></geometry></collision>
    <collision><origin xyz="0 0 0.028"/><geometry><cylinder radius="0.022" length="0.044"/></geometry></collision>
  </link>

  <link name="index_base">
    <collision><origin xyz="0 0 -0.02"/><geometry><box size="0.017 0.019 0.044"/></geometry></collision>
  </link>
  <joint name="index_knuckle" type="revolute">
    <parent link="palm"/><child link="index_base"/><origin xyz="0.04 0.026 -0.012"/><axis xyz="0 1 0"/>
    <limit lower="-0.9" upper="1.2" velocity="4" effort="2"/>
  </joint>
  <link name="index_mid">
    <collision><origin xyz="0 0 -0.015"/><geometry><box size="0.015 0.017 0.034"/></geometry></collision>
  </link>
  <joint name="index_bend" type="revolute">
    <parent link="index_base"/><child link="index_mid"/><origin xyz="0 0 -0.04"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="1.6" velocity="4" effort="2"/>
  </joint>
  <link name="index_tip">
    <collision><origin xyz="0 0 -0.0125"/><geometry><box size="0.013 0.015 0.025"/></geometry></collision>
    <collision><origin xyz="0 0 -0.025" rpy="1.5708 0 0"/><geometry><cylinder radius="0.009" length="0.019"/></geometry></collision>
  </link>
  <joint name="index_curl" type="revolute">
    <parent link="index_mid"/><child link="index_tip"/><origin xyz="0 0 -0.03"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="1.2" velocity="4" effort="2"/><mimic joint="index_bend" multiplier="0.6"/>
  </joint>

  <link name="middle_base">
    <collision><origin xyz="0 0 -0.02"/><geometry><box size="0.017 0.019 0.044"/></geometry></collision>
  </link>
  <joint name="middle_knuckle" type="revolute">
    <parent link="palm"/><child link="middle_base"/><origin xyz="0.04 0 -0.012"/><axis xyz="0 1 0"/>
    <limit lower="-0.9" upper="1.2" velocity="4" effort="2"/>
  </joint>
  <link name="middle_mid">
    <collision><origin xyz="0 0 -0.015"/><geometry><box size="0.015 0.017 0.034"/></geometry></collision>
  </link>
  <joint name="middle_bend" type="revolute">
    <parent link="middle_base"/><child link="middle_mid"/><origin xyz="0 0 -0.04"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="1.6" velocity="4" effort="2"/>
  </joint>
  <link name="middle_tip">
    <collision><origin xyz="0 0 -0.0125"/><geometry><box size="0.013 0.015 0.025"/></geometry></collision>
    <collision><origin xyz="0 0 -0.025" rpy="1.5708 0 0"/><geometry><cylinder radius="0.009" length="0.019"/></geometry></collision>
  </link>
  <joint name="middle_curl" type="revolute">
    <parent link="middle_mid"/><child link="middle_tip"/><origin xyz="0 0 -0.03"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="1.2" velocity="4" effort="2"/><mimic joint="middle_bend" multiplier="0.6"/>
  </joint>

  <link name="ring_base">
    <collision><origin xyz="0 0 -0.02"/><geometry><box size="0.017 0.019 0.044"/></geometry></collision>
  </link>
  <joint name="ring_knuckle" type="revolute">
    <parent link="palm"/><child link="ring_base"/><origin xyz="0.04 -0.026 -0.012"/><axis xyz="0 1 0"/>
    <limit lower="-0.9" upper="1.2" velocity="4" effort="2"/>
  </joint>
  <link name="ring_mid">
    <collision><origin xyz="0 0 -0.015"/><geometry><box size="0.015 0.017 0.034"/></geometry></collision>
  </link>
  <joint name="ring_bend" type="revolute">
    <parent link="ring_base"/><child link="ring_mid"/><origin xyz="0 0 -0.04"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="1.6" velocity="4" effort="2"/>
  </joint>
  <link name="ring_tip">
    <collision><origin xyz="0 0 -0.0125"/><geometry><box size="0.013 0.015 0.025"/></geometry></collision>
    <collision><origin xyz="0 0 -0.025" rpy="1.5708 0 0"/><geometry><cylinder radius="0.009" length="0.019"/></geometry></collision>
  </link>
  <joint name="ring_curl" type="revolute">
    <parent link="ring_mid"/><child link="ring_tip"/><origin xyz="0 0 -0.03"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="1.2" velocity="4" effort="2"/><mimic joint="ring_bend" multiplier="0.6"/>
  </joint>

  <link name="thumb_base">
    <collision><origin xyz="0 0 -0.02"/><geometry><box size="0.017 0.03 0.044"/></geometry></collision>
  </link>
  <joint name="thumb_knuckle" type="revolute">
    <parent link="palm"/><child link="thumb_base"/><origin xyz="-0.04 0 -0.012"/><axis xyz="0 -1 0"/>
    <limit lower="-0.9" upper="1.2" velocity="4" effort="2"/>
  </joint>
  <link name="thumb_mid">
    <collision><origin xyz="0 0 -0.015"/><geometry><box size="0.015 0.028 0.034"/></geometry></collision>
  </link>
  <joint name="thumb_bend" type="revolute">
    <parent link="thumb_base"/><child link="thumb_mid"/><origin xyz="0 0 -0.04"/><axis xyz="0 -1 0"/>
    <limit lower="0" upper="1.6" velocity="4" effort="2"/>
  </joint>
  <link name="thumb_tip">
    <collision><origin xyz="0 0 -0.0125"/><geometry><box size="0.013 0.026 0.025"/></geometry></collision>
    <collision><origin xyz="0 0 -0.025" rpy="1.5708 0 0"/><geometry><cylinder radius="0.009" length="0.03"/></geometry></collision>
  </link>
  <joint name="thumb_curl" type="revolute">
    <parent link="thumb_mid"/><child link="thumb_tip"/><origin xyz="0 0 -0.03"/><axis xyz="0 -1 0"/>
    <limit lower="0" upper="1.2" velocity="4" effort="2"/><mimic joint="thumb_bend" multiplier="0.6"/>
  </joint>
</robot>
