<?xml version="1.0"?>
<!-- The prey circles a light, and the basic model takes its path for straight. -->
<world xmlns="http://perceptualscience.rutgers.edu/flocking" width="600" height="400" time="40">
  <light x="400" y="200"/>
  <follower x="400" y="150" speed="5.8" forwardMax="5.8" maxTurn="6"/>
  <model-predator x="160" y="320" debug="true"/>
</world>
