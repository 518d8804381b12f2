# Two pieces of food roll out of sight, behind a wall and a hot zone.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 1
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 3, y: 0, z: 20}
      rotations: [90]
      frozenAgentDelays: [3]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 22, y: 0, z: 33}
      rotations: [0]
      sizes:
      - !Vector3 {x: 1, y: 3, z: 14}
    - !Item
      name: HotZone
      positions:
      - !Vector3 {x: 22, y: 0, z: 6}
      rotations: [0]
      sizes:
      - !Vector3 {x: 3, y: 0, z: 11.9}
    - !Item
      name: GoodGoalMultiBounce
      positions:
      - !Vector3 {x: 28, y: 0, z: 18}
      - !Vector3 {x: 33, y: 0, z: 22}
      rotations: [0, 180]
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
