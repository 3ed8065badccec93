<?xml version="1.0"?>
<!-- Written by make_models.py. -->
<robot name="lorry">
  <link name="tractor">
    <visual>
      <origin xyz="0 0 0" rpy="1.5707963268 0 1.5707963268"/>
      <geometry><mesh filename="tractor.obj"/></geometry>
    </visual>
  </link>
  <link name="trailer">
    <visual>
      <origin xyz="-5.2 0 -1.15" rpy="1.5707963268 0 1.5707963268"/>
      <geometry><mesh filename="semi_trailer.obj"/></geometry>
    </visual>
  </link>
  <joint name="hitch" type="revolute">
    <parent link="tractor"/>
    <child link="trailer"/>
    <origin xyz="-1.6 0 1.15"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.4" upper="1.4" effort="0" velocity="0"/>
  </joint>
</robot>
