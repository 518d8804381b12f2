# Food rolls behind one screen and a bad goal behind the other, then the lights flicker.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 1.3
    blackouts: [60, 75, 90, 105]
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 37}
      rotations: [180]
      frozenAgentDelays: [3]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 7, y: 0, z: 18}
      - !Vector3 {x: 33, y: 0, z: 18}
      rotations: [0, 0]
      sizes:
      - !Vector3 {x: 14, y: 3, z: 1}
      - !Vector3 {x: 14, y: 3, z: 1}
    - !Item
      name: GoodGoalBounce
      positions:
      - !Vector3 {x: 18, y: 0, z: 11}
      rotations: [90]
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
    - !Item
      name: BadGoalBounce
      positions:
      - !Vector3 {x: 22, y: 0, z: 6}
      rotations: [270]
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
