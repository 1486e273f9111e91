<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="heater" guid="{heater}">
  <CoSimulation modelIdentifier="heater" canHandleVariableCommunicationStepSize="true"/>
  <UnitDefinitions><Unit name="W"/><Unit name="degC"/></UnitDefinitions>
  <DefaultExperiment startTime="0" stopTime="60" stepSize="1"/>
  <ModelVariables>
    <ScalarVariable name="power" valueReference="0" causality="input">
      <Real start="0" min="0" max="60" unit="W"/>
    </ScalarVariable>
    <ScalarVariable name="block.T" valueReference="1" causality="output">
      <Real min="10" max="90" unit="degC"/>
    </ScalarVariable>
    <ScalarVariable name="loss" valueReference="2" causality="parameter" variability="fixed">
      <Real start="0.5"/>
    </ScalarVariable>
  </ModelVariables>
  <ModelStructure>
    <Outputs><Unknown index="2"/></Outputs>
    <InitialUnknowns><Unknown index="2"/></InitialUnknowns>
  </ModelStructure>
</fmiModelDescription>
