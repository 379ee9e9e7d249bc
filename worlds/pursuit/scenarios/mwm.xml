<?xml version="1.0"?>
<!-- The prey is as fast as the predator. With a model, it is cut off. -->
<world xmlns="http://perceptualscience.rutgers.edu/flocking" width="600" height="400" time="40">
  <runner x="330" y="60" heading="120" speed="6"/>
  <model-predator x="90" y="220" debug="true"/>
</world>
