<robot name="arm">
  <link name="upper"><collision><geometry><box size="0.1 0.04 0.04"/></geometry></collision></link>
  <link name="lower">
    <collision><origin xyz="0.06 0 0"/><geometry><box size="0.1 0.04 0.04"/></geometry></collision>
  </link>
  <joint name="elbow" type="revolute">
    <parent link="upper"/><child link="lower"/><origin xyz="0.06 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" velocity="5" effort="1"/>
  </joint>
</robot>
