# Two pieces of food roll behind opposite screens.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 1
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 3}
      rotations: [0]
      frozenAgentDelays: [3]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 6, y: 0, z: 26}
      - !Vector3 {x: 34, y: 0, z: 26}
      rotations: [0, 0]
      sizes:
      - !Vector3 {x: 12, y: 3, z: 1}
      - !Vector3 {x: 12, y: 3, z: 1}
    - !Item
      name: GoodGoalMultiBounce
      positions:
      - !Vector3 {x: 18, y: 0, z: 31}
      - !Vector3 {x: 22, y: 0, z: 34}
      rotations: [270, 90]
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
