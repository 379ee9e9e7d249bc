<?xml version="1.0"?>
<!-- The extended runner dodges a predator that turns slowly, and lasts twice as long. -->
<world xmlns="http://perceptualscience.rutgers.edu/flocking" width="600" height="400" time="40">
  <runner x="400" y="100" heading="150" with-extensions="true"/>
  <model-predator x="120" y="240" maxTurn="12" debug="true"/>
</world>
